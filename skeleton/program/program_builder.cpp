#include "skeleton/program/program_builder.hpp"

#include <algorithm>
#include <functional>

namespace skelcast::skeleton::program {
namespace {

/// About what a person will read. Programs are merged at a few times that, and pruned last.
constexpr std::size_t kMostStatements = 100;
constexpr std::size_t kMostNodesMerged = 400;

/// Ranks that each do something different are not one program; past these limits they are left out.
constexpr std::size_t kMostGroups = 4096;
constexpr std::uint64_t kMostCallsFolded = 20'000'000;

std::vector<Node> to_tree(std::span<const folding::Line> lines, std::span<const Measures> measures,
                          std::uint32_t group) {
  std::vector<Node> nodes;
  for (std::size_t index = 0; index < lines.size(); index += 1 + lines[index].body_lines) {
    const folding::Line& line = lines[index];
    Node node{.groups = {group}, .measures = measures[index]};
    if (line.is_loop()) {
      node.body = to_tree(lines.subspan(index + 1, line.body_lines),
                          measures.subspan(index + 1, line.body_lines), group);
      node.fewest_trips = node.most_trips = line.value;
      for (const Node& inner : node.body) node.measures.add(inner.measures);
    } else {
      node.symbol = line.value;
    }
    nodes.push_back(std::move(node));
  }
  return nodes;
}

}  // namespace

ProgramBuilder::ProgramBuilder(const Pattern& pattern) : pattern_(pattern) {
  keys_.emplace_back(kElidedCalls, RelativePeer{});
  symbols_.emplace(keys_.back(), kElidedSymbol);
}

folding::Symbol ProgramBuilder::symbol_of(Rank rank, const CallRecord& call) {
  CallKey key{call.name, {}};
  if (call.peer && pattern_.kind == PatternKind::all_to_all) {
    // A loop over all peers folds only if they share a name.
    key.second.kind = RelativePeer::Kind::any_worker;
  } else if (call.peer) {
    key.second = relative_peer(pattern_, rank, *call.peer);
  }
  const auto [entry, is_new] = symbols_.try_emplace(key, static_cast<folding::Symbol>(keys_.size()));
  if (is_new) keys_.push_back(key);
  return entry->second;
}

void ProgramBuilder::add_rank(Rank rank, std::span<const CallRecord> calls) {
  std::vector<folding::Symbol> text;
  text.reserve(calls.size());
  for (const CallRecord& call : calls) text.push_back(symbol_of(rank, call));

  auto known = group_of_text_.find(text);
  if (known == group_of_text_.end()) {
    if (groups_.size() == kMostGroups || kept_calls_ > kMostCallsFolded) return;
    kept_calls_ += text.size();
    Group& group = groups_.emplace_back();
    group.lines = folding::fold(text);
    group.line_of_call = folding::lines_of_events(group.lines);
    group.measures.resize(group.lines.size());
    known = group_of_text_.emplace(std::move(text), groups_.size() - 1).first;
  }

  Group& group = groups_[known->second];
  group.ranks.push_back(rank);
  for (std::size_t index = 0; index < calls.size(); ++index) {
    using Seconds = std::chrono::duration<double>;
    const CallRecord& call = calls[index];
    if (call.name == kElidedCalls) continue;
    ++calls_;
    group.measures[group.line_of_call[index]].add(
        {.executions = 1,
         .fewest_bytes = call.bytes,
         .most_bytes = call.bytes,
         .compute_seconds = Seconds(call.compute_before).count(),
         .total_seconds = Seconds(call.compute_before + call.duration).count()});
  }
}

void ProgramBuilder::write_statements(const std::vector<Node>& nodes, std::uint32_t depth,
                                      LogicalProgram& program) const {
  for (const Node& node : nodes) {
    std::vector<Rank> ranks;
    for (const std::uint32_t group : node.groups) {
      ranks.insert(ranks.end(), groups_[group].ranks.begin(), groups_[group].ranks.end());
    }
    std::ranges::sort(ranks);
    const std::vector<RankRun> runs = to_runs(ranks);
    const auto rank_set =
        static_cast<std::uint32_t>(std::ranges::find(program.rank_sets, runs) - program.rank_sets.begin());
    if (rank_set == program.rank_sets.size()) program.rank_sets.push_back(runs);

    Statement& statement = program.statements.emplace_back();
    statement.depth = depth;
    statement.rank_set = rank_set;
    if (!node.body.empty()) {
      statement.fewest_trips = node.fewest_trips;
      statement.most_trips = node.most_trips;
      write_statements(node.body, depth + 1, program);
      continue;
    }
    statement.call = keys_[node.symbol].first;
    statement.peer = keys_[node.symbol].second;
    if (const Measures& measures = node.measures; measures.executions > 0) {
      const std::chrono::duration<double> mean(measures.compute_seconds /
                                               static_cast<double>(measures.executions));
      statement.fewest_bytes = measures.fewest_bytes;
      statement.most_bytes = measures.most_bytes;
      statement.mean_compute_before = std::chrono::round<std::chrono::nanoseconds>(mean);
    }
  }
}

LogicalProgram ProgramBuilder::finish() && {
  // The commonest kind of rank, such as a grid's interior, goes first and gives the others their frame.
  std::ranges::stable_sort(groups_, std::greater<>{}, [](const Group& group) { return group.ranks.size(); });

  LogicalProgram program;
  program.folded_calls = calls_;
  std::vector<Node> merged;
  std::uint64_t omitted_from_a_group = 0;
  for (std::uint32_t index = 0; index < groups_.size(); ++index) {
    std::vector<Node> tree = to_tree(groups_[index].lines, groups_[index].measures, index);
    omitted_from_a_group = std::max(omitted_from_a_group, prune(tree, kMostNodesMerged));
    merged = merge(std::move(merged), std::move(tree));
    program.omitted_statements += prune(merged, 2 * kMostNodesMerged);
  }
  program.omitted_statements += omitted_from_a_group + prune(merged, kMostStatements);
  write_statements(merged, 0, program);
  return program;
}

}  // namespace skelcast::skeleton::program
