#include "skeleton/program/recognise_pattern.hpp"

#include <algorithm>
#include <cstdlib>
#include <optional>
#include <set>

namespace skelcast::skeleton {
namespace {

constexpr double kShapeShare = 0.95;
/// The share of a grid's links, or of all pairs, that must carry something.
constexpr double kLinksInUse = 0.9;

/// A message costs about as much as this many bytes, which lets counts and sizes share one scale.
constexpr double kBytesACall = 4096;

double cost_of(std::uint64_t calls, std::uint64_t bytes) {
  return static_cast<double>(calls) * kBytesACall + static_cast<double>(bytes);
}

double cost_of(const Flow& flow) { return cost_of(flow.messages, flow.bytes); }

double cost_of_messages(const Traffic& traffic) {
  double cost = 0;
  for (const Flow& flow : traffic.flows) cost += cost_of(flow);
  return cost;
}

double count_links(const Pattern& grid, Rank ranks) {
  double links = 0;
  for (const Rank extent : grid.extents) {
    const bool wraps = grid.periodic && extent > 2;
    links += static_cast<double>(ranks) / extent * (wraps ? extent : extent - 1);
  }
  return links;
}

/// The cost that crosses the grid's faces, or nothing if the traffic does not keep to the grid.
std::optional<double> fit_to_grid(const Traffic& traffic, const Pattern& grid) {
  double across_faces = 0;
  double between_neighbours = 0;
  std::set<std::pair<Rank, Rank>> links;
  for (const Flow& flow : traffic.flows) {
    const auto offset = relative_peer(grid, flow.sender, flow.receiver).offset;
    if (std::ranges::any_of(offset, [](Rank steps) { return std::abs(steps) > 1; })) continue;
    between_neighbours += cost_of(flow);
    if (std::ranges::count(offset, 0) != 2) continue;
    across_faces += cost_of(flow);
    links.insert(std::minmax(flow.sender, flow.receiver));
  }
  const bool fits = between_neighbours >= kShapeShare * cost_of_messages(traffic) &&
                    static_cast<double>(links.size()) >= kLinksInUse * count_links(grid, traffic.ranks);
  return fits ? std::optional(across_faces) : std::nullopt;
}

/// Every way to lay the ranks on a grid, simplest first.
std::vector<Pattern> possible_grids(Rank ranks) {
  std::vector<Pattern> grids{{.kind = PatternKind::ring, .extents = {ranks, 1, 1}}};
  for (Rank width = 2; width < ranks; ++width) {
    if (ranks % width != 0) continue;
    const Rank rest = ranks / width;
    grids.push_back({.kind = PatternKind::stencil_2d, .extents = {width, rest, 1}});
    for (Rank depth = 2; depth < rest; ++depth) {
      if (rest % depth != 0) continue;
      grids.push_back({.kind = PatternKind::stencil_3d, .extents = {width, depth, rest / depth}});
    }
  }
  std::ranges::stable_sort(grids, {}, &Pattern::kind);
  return grids;
}

std::optional<Pattern> find_grid(const Traffic& traffic) {
  std::optional<Pattern> best;
  double best_fit = 0;
  for (Pattern grid : possible_grids(traffic.ranks)) {
    for (const bool periodic : {true, false}) {
      grid.periodic = periodic;
      const std::optional<double> fit = fit_to_grid(traffic, grid);
      if (!fit || *fit <= best_fit) continue;
      best = grid;
      best_fit = *fit;
    }
  }
  return best;
}

std::optional<Rank> find_master(const Traffic& traffic) {
  std::vector<double> costs(static_cast<std::size_t>(traffic.ranks));
  for (const Flow& flow : traffic.flows) {
    costs[static_cast<std::size_t>(flow.sender)] += cost_of(flow);
    costs[static_cast<std::size_t>(flow.receiver)] += cost_of(flow);
  }
  const auto busiest = std::ranges::max_element(costs);
  const auto idle = std::ranges::count(costs, 0.0);
  if (*busiest < kShapeShare * cost_of_messages(traffic) || 3 * idle >= traffic.ranks) return std::nullopt;
  return static_cast<Rank>(busiest - costs.begin());
}

bool reaches_all_pairs(const Traffic& traffic) {
  const double pairs = static_cast<double>(traffic.ranks) * (traffic.ranks - 1);
  return static_cast<double>(traffic.flows.size()) >= kLinksInUse * pairs;
}

/// On a small grid everybody is a neighbour, but faces carry more than corners.
bool is_spread_evenly(const Traffic& traffic) {
  const auto [least, most] =
      std::ranges::minmax(traffic.flows, {}, [](const Flow& flow) { return cost_of(flow); });
  return cost_of(most) <= 2 * cost_of(least);
}

PatternKind kind_without_messages(const Traffic& traffic) {
  constexpr double kFewCalls = 32;
  const double cost = cost_of(traffic.collectives, traffic.collective_bytes);
  return cost <= kFewCalls * kBytesACall * traffic.ranks ? PatternKind::independent
                                                         : PatternKind::collectives;
}

}  // namespace

Pattern recognise_pattern(const Traffic& traffic) {
  const auto in_one_row = [&](PatternKind kind, Rank master = 0) {
    return Pattern{.kind = kind, .extents = {traffic.ranks, 1, 1}, .master = master};
  };
  if (traffic.ranks == 1) return in_one_row(PatternKind::independent);

  const double messages = cost_of_messages(traffic);
  const double everything = messages + cost_of(traffic.collectives, traffic.collective_bytes);
  if (2 * cost_of(0, traffic.all_to_all_bytes) > everything) return in_one_row(PatternKind::all_to_all);
  if (messages <= (1 - kShapeShare) * everything) return in_one_row(kind_without_messages(traffic));
  if (traffic.ranks == 2) return in_one_row(PatternKind::pair);

  const bool everybody_talks = traffic.ranks > 3 && reaches_all_pairs(traffic);
  if (everybody_talks && is_spread_evenly(traffic)) return in_one_row(PatternKind::all_to_all);
  if (const std::optional<Pattern> grid = find_grid(traffic)) return *grid;
  if (const std::optional<Rank> master = find_master(traffic)) {
    return in_one_row(PatternKind::master_workers, *master);
  }
  return in_one_row(everybody_talks ? PatternKind::all_to_all : PatternKind::irregular);
}

}  // namespace skelcast::skeleton
