#include "skeleton/description/wording.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>

namespace skelcast::skeleton::description {
namespace {

using Seconds = std::chrono::duration<double>;

/// Three figures, without an exponent.
std::string with_unit(double value, std::string_view unit) {
  const int decimals = value < 9.995 ? 2 : (value < 99.95 ? 1 : 0);
  return fmt::format("{:.{}f} {}", value, decimals, unit);
}

std::string counted(std::uint64_t count, std::string_view noun) {
  return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

std::string moved(std::uint64_t count, std::string_view noun, std::uint64_t bytes) {
  return fmt::format("{} ({})", counted(count, noun), size_in_words(static_cast<double>(bytes)));
}

std::string time_shares(const Totals& totals) {
  const Seconds whole = std::max<Seconds>(
      Seconds(totals.compute_time) + totals.communication_time + totals.io_time, Seconds(1e-9));
  const auto percent = [&](Seconds part) { return 100 * part / whole; };
  return fmt::format("{:.0f}% compute, {:.0f}% communication, {:.0f}% I/O", percent(totals.compute_time),
                     percent(totals.communication_time), percent(totals.io_time));
}

std::string sample_in_words(const Skeleton& skeleton) {
  Seconds sampled{};
  for (const Window& window : skeleton.windows) sampled += window.traced_duration;
  const std::size_t strata = skeleton.strata.size();
  return fmt::format("{} from {} {}, {} in all ({:.3g}% of the run)",
                     counted(skeleton.windows.size(), "window"), strata, strata == 1 ? "stratum" : "strata",
                     time_in_words(sampled),
                     100 * sampled / std::max(Seconds(skeleton.traced_time), Seconds(1e-9)));
}

std::string mix_in_words(const trace::CodeMix& mix) {
  if (mix.empty()) return "not sampled";
  const MixShares shares = shares_by_kind(mix);
  return fmt::format(
      "{:.0f}% integer, {:.0f}% vector or floating point, {:.0f}% memory, {:.0f}% branches and near caches, "
      "{:.0f}% "
      "system, {:.0f}% unknown{}",
      100 * shares.integer, 100 * shares.vector, 100 * shares.memory,
      100 * (mix.branch_wait_share + mix.code_wait_share), 100 * mix.system_share, 100 * mix.unknown_share(),
      mix.needs == trace::InstructionSet::base ? "" : "; needs " + trace::name_of(mix.needs));
}

std::string statement_in_words(const Pattern& pattern, const Statement& statement) {
  if (statement.is_loop()) {
    const bool varies = statement.fewest_trips != statement.most_trips;
    return varies ? fmt::format("repeat {} to {} times:", statement.fewest_trips, statement.most_trips)
                  : fmt::format("repeat {} times:", statement.most_trips);
  }
  const std::string peer = peer_in_words(pattern, statement.peer);
  if (peer.empty()) return plain(statement.call);
  return fmt::format("{} {} {}", plain(statement.call),
                     statement.call == "MPI_Recv" || statement.call == "MPI_Irecv" ? "from" : "to", peer);
}

std::string sizes_in_words(const Statement& statement) {
  if (statement.most_bytes == 0) return {};
  const std::string fewest = size_in_words(static_cast<double>(statement.fewest_bytes));
  const std::string most = size_in_words(static_cast<double>(statement.most_bytes));
  return fewest == most ? most : fmt::format("{} to {}", fewest, most);
}

}  // namespace

std::string plain(std::string_view text) {
  std::string result(text);
  std::ranges::replace_if(
      result, [](char letter) { return letter < ' ' || letter > '~'; }, '?');
  return result;
}

MixShares shares_by_kind(const trace::CodeMix& mix) {
  MixShares shares;
  for (const trace::MemoryWait& wait : mix.memory_waits) shares.memory += wait.share;
  for (const trace::Stretch& stretch : mix.stretches) {
    for (const trace::Step& step : stretch.steps) {
      double& kind = stretch.streamed_bytes > 0                     ? shares.memory
                     : step.kind >= trace::StepKind::extended_float ? shares.vector
                                                                    : shares.integer;
      kind += stretch.share / static_cast<double>(stretch.steps.size());
    }
  }
  return shares;
}

std::string size_in_words(double bytes) {
  constexpr std::array kUnits{"KiB", "MiB", "GiB", "TiB", "PiB"};
  if (bytes < 1024) return fmt::format("{:.0f} B", bytes);
  std::size_t unit = 0;
  bytes /= 1024;
  for (; bytes >= 1024 && unit + 1 < kUnits.size(); ++unit) bytes /= 1024;
  return with_unit(bytes, kUnits.at(unit));
}

std::string time_in_words(Seconds time) {
  const double seconds = time.count();
  if (seconds >= 1) return with_unit(seconds, "s");
  return seconds >= 1e-3 ? with_unit(seconds * 1e3, "ms") : with_unit(seconds * 1e6, "us");
}

std::string peer_in_words(const Pattern& pattern, const RelativePeer& peer) {
  if (peer.kind == RelativePeer::Kind::none) return {};
  if (peer.kind == RelativePeer::Kind::master) return "master";
  if (peer.kind == RelativePeer::Kind::any_worker) {
    return pattern.kind == PatternKind::master_workers ? "a worker" : "a peer";
  }
  if (peer.offset == std::array<Rank, 3>{}) return "itself";
  if (pattern.kind == PatternKind::pair) return "the other";
  if (pattern.extents[1] == 1 && pattern.extents[2] == 1) return fmt::format("rank{:+}", peer.offset[0]);

  constexpr std::string_view kAxes = "xyz";
  std::vector<std::string> steps;
  for (std::size_t axis = 0; axis < kAxes.size(); ++axis) {
    if (peer.offset.at(axis) != 0) steps.push_back(fmt::format("{}{:+}", kAxes[axis], peer.offset.at(axis)));
  }
  return fmt::format("{}", fmt::join(steps, ","));
}

std::vector<std::pair<std::string, std::string>> facts_of(const Skeleton& skeleton) {
  const Totals& totals = skeleton.totals;
  return {
      {"Program", plain(skeleton.identity.program)},
      {"Ranks",
       fmt::format("{} on {}, {} each", skeleton.ranks, counted(skeleton.layout.hosts.size(), "host"),
                   counted(skeleton.identity.threads, "thread"))},
      {"Traced", fmt::format("{}: {}", time_in_words(skeleton.traced_time), time_shares(totals))},
      {"Computing", mix_in_words(skeleton.mix)},
      {"Pattern", to_string(skeleton.pattern)},
      {"Traffic", fmt::format("{}, {}", moved(totals.messages, "message", totals.message_bytes),
                              moved(totals.collectives, "collective call", totals.collective_bytes))},
      {"Files",
       fmt::format("{} read, {} written, {}", size_in_words(static_cast<double>(totals.read_bytes)),
                   size_in_words(static_cast<double>(totals.written_bytes)), counted(totals.syncs, "sync"))},
      {"Sample", sample_in_words(skeleton)},
      {"Reference", skeleton.reference_replay.empty() ? "not replayed yet" : "replayed"}};
}

std::string program_listing(const Skeleton& skeleton, std::size_t most_lines) {
  const LogicalProgram& program = skeleton.program;
  std::string listing;
  const auto add_line = [&](std::string_view compute, std::string_view call, std::string_view size,
                            std::string_view ranks) {
    const std::string line = fmt::format("{:>9}  {:<42} {:<22} {}", compute, call, size, ranks);
    listing.append(line, 0, line.find_last_not_of(' ') + 1).push_back('\n');
  };
  add_line("Compute", "Call", "Size", "Only on ranks");

  const std::vector<RankRun> everybody{{.first = 0, .count = skeleton.ranks}};
  // Ranks are named only where they differ from those of the enclosing loop.
  std::vector<const std::vector<RankRun>*> enclosing{&everybody};
  const std::size_t shown = std::min(most_lines, program.statements.size());
  for (const Statement& statement : std::span(program.statements).first(shown)) {
    const std::vector<RankRun>& ranks = program.rank_sets[statement.rank_set];
    enclosing.resize(statement.depth + 1);
    const bool computes = statement.mean_compute_before >= std::chrono::microseconds(1);
    add_line(
        computes ? time_in_words(statement.mean_compute_before) : "",
        std::string(2 * std::size_t{statement.depth}, ' ') + statement_in_words(skeleton.pattern, statement),
        sizes_in_words(statement), ranks == *enclosing.back() ? "" : to_string(ranks));
    enclosing.push_back(&ranks);
  }
  if (shown < program.statements.size()) {
    listing += fmt::format("({} more lines)\n", program.statements.size() - shown);
  }
  if (program.omitted_statements > 0) {
    listing += fmt::format("(\"{}\" hides the {} that cost least)\n", kElidedCalls,
                           counted(program.omitted_statements, "line"));
  }
  return listing;
}

}  // namespace skelcast::skeleton::description
