// A round is the first of three kinds that finds work:
// 1. neighbours by name, which in most clusters joins up each rack in n - 1 pairs;
// 2. scattered pairs, which show a faster tier where neighbours by name are not neighbours by cable;
// 3. bridges between islands, until each two are joined or have been seen to be slow twice.
#include "clustering/pair_plan.hpp"

#include <algorithm>
#include <bit>
#include <list>
#include <map>
#include <random>
#include <set>

#include "clustering/network.hpp"

namespace skelcast::clustering {
namespace {

constexpr std::size_t kPartnersWanted = 4;
constexpr std::uint32_t kSlowSamplesWanted = 2;
constexpr std::size_t kWithinNodeSamples = 3;

using PositionPair = std::pair<std::size_t, std::size_t>;
using Round = std::vector<PositionPair>;

PositionPair ordered(std::size_t one, std::size_t other) { return std::minmax(one, other); }

/// Which islands of a subnet have yet to be compared. A node outside the fastest tier counts as an island of
/// its own here, since its rack may simply not have been found yet.
class Comparisons {
 public:
  Comparisons(const Subnet& subnet, LinkMetric metric) {
    const Islands islands = find_islands(subnet, metric);
    for (std::size_t node = 0; node < subnet.twins.size(); ++node) {
      island_of_.push_back(islands.tier_of[node] == 0 ? islands.island_of[node] : node);
    }
    for (const Link& link : subnet.links) samples_[between(link.from, link.to)] += link.measured.samples;
  }

  [[nodiscard]] std::size_t island_of(std::size_t node) const { return island_of_[node]; }

  /// Returns whether the link is worth measuring, and if so counts its islands as compared for this round.
  bool claim(std::size_t one, std::size_t other, std::uint32_t samples_wanted) {
    if (island_of_[one] == island_of_[other]) return false;
    std::uint32_t& samples = samples_[between(one, other)];
    if (samples >= samples_wanted) return false;
    samples = kSlowSamplesWanted;
    return true;
  }

 private:
  [[nodiscard]] PositionPair between(std::size_t one, std::size_t other) const {
    return ordered(island_of_[one], island_of_[other]);
  }

  std::vector<std::size_t> island_of_;
  std::map<PositionPair, std::uint32_t> samples_;
};

Round pair_neighbours(const Members& idle, Comparisons& comparisons) {
  Round round;
  for (std::size_t index = 0; index + 1 < idle.size(); ++index) {
    if (!comparisons.claim(idle[index], idle[index + 1], 1)) continue;
    round.emplace_back(idle[index], idle[index + 1]);
    ++index;
  }
  return round;
}

Round pair_scattered(const Subnet& subnet, Members idle) {
  std::set<PositionPair> measured;
  std::vector<std::size_t> partners(subnet.twins.size());
  for (const Link& link : subnet.links) {
    measured.insert(ordered(link.from, link.to));
    ++partners[link.from];
    ++partners[link.to];
  }
  std::erase_if(idle, [&](std::size_t node) { return partners[node] >= kPartnersWanted; });
  std::ranges::shuffle(idle, std::mt19937_64(measured.size()));

  Round round;
  Members waiting;
  for (const std::size_t node : idle) {
    const auto stranger = std::ranges::find_if(
        waiting, [&](std::size_t other) { return !measured.contains(ordered(node, other)); });
    if (stranger == waiting.end()) {
      waiting.push_back(node);
    } else {
      round.emplace_back(*stranger, node);
      waiting.erase(stranger);
    }
  }
  return round;
}

/// Small islands try the largest first, where a missing rack-mate is most likely to be.
Round pair_islands(const Members& idle, Comparisons& comparisons, std::uint32_t samples_wanted) {
  std::map<std::size_t, Members> by_island;
  for (const std::size_t node : idle) by_island[comparisons.island_of(node)].push_back(node);
  std::list<Members> islands;
  for (auto& [island, nodes] : by_island) islands.push_back(std::move(nodes));
  islands.sort([](const Members& one, const Members& other) { return one.size() > other.size(); });

  Round round;
  while (islands.size() > 1) {
    Members smallest = std::move(islands.back());
    islands.pop_back();
    for (auto other = islands.begin(); other != islands.end() && !smallest.empty();) {
      if (comparisons.claim(smallest.back(), other->back(), samples_wanted)) {
        round.emplace_back(smallest.back(), other->back());
        smallest.pop_back();
        other->pop_back();
      }
      other = other->empty() ? islands.erase(other) : std::next(other);
    }
  }
  return round;
}

/// `idle` is by position in the group of twins, and so is the round.
Round plan_subnet(const Subnet& subnet, LinkMetric metric, const std::vector<bool>& idle) {
  Members nodes;
  for (std::size_t node = 0; node < subnet.twins.size(); ++node) {
    if (idle[subnet.twins[node]] && !std::ranges::binary_search(subnet.cut_off, subnet.twins[node])) {
      nodes.push_back(node);
    }
  }
  if (nodes.size() < 2) return {};

  Comparisons comparisons(subnet, metric);
  Round round = pair_neighbours(nodes, comparisons);
  if (round.empty() && metric == LinkMetric::bandwidth) round = pair_scattered(subnet, nodes);
  // Shuffled, so that a slow link is confirmed through other nodes and the budget is spent evenly.
  std::ranges::shuffle(nodes, std::mt19937_64(subnet.links.size()));
  if (round.empty()) round = pair_islands(nodes, comparisons, 1);
  if (round.empty()) round = pair_islands(nodes, comparisons, kSlowSamplesWanted);
  for (PositionPair& pair : round) pair = {subnet.twins[pair.first], subnet.twins[pair.second]};
  return round;
}

Round plan_between_nodes(const Twins& twins, std::vector<bool> idle) {
  Subnet subnet = whole_subnet(twins);
  std::erase_if(subnet.links, [](const Link& link) { return link.measured.stale; });
  std::vector<std::size_t> spent(twins.nodes.size());
  for (const Link& link : subnet.links) {
    spent[link.from] += link.measured.samples;
    spent[link.to] += link.measured.samples;
  }
  for (std::size_t node = 0; node < spent.size(); ++node) {
    if (spent[node] >= measurements_per_node(spent.size())) idle[node] = false;
  }

  Round round = plan_subnet(subnet, LinkMetric::bandwidth, idle);
  if (!round.empty()) return round;
  for (const Subnet& part : split_subnet(subnet, LinkMetric::bandwidth)) {
    std::ranges::copy(plan_subnet(part, LinkMetric::latency, idle), std::back_inserter(round));
  }
  return round;
}

}  // namespace

std::size_t measurements_per_node(std::size_t twins) { return 2 * std::bit_width(twins); }

std::vector<NodePair> plan_pairs(const Twins& twins,
                                 const std::function<bool(const std::string&)>& is_available) {
  std::vector<bool> idle;
  idle.reserve(twins.nodes.size());
  for (const Twin& node : twins.nodes) idle.push_back(is_available(node.name));

  std::vector<NodePair> pairs;
  for (const auto& [one, other] : plan_between_nodes(twins, idle)) {
    pairs.emplace_back(twins.nodes[one].name, twins.nodes[other].name);
  }

  const auto is_fresh = [](const MeasuredLink& link) { return !link.stale; };
  if (std::ranges::any_of(twins.links_within_nodes, is_fresh)) return pairs;
  std::vector<NodePair> within;
  for (std::size_t node = 0; node < idle.size() && within.size() < kWithinNodeSamples; ++node) {
    if (idle[node] && !twins.nodes[node].slow)
      within.emplace_back(twins.nodes[node].name, twins.nodes[node].name);
  }
  pairs.insert(pairs.begin(), within.begin(), within.end());
  return pairs;
}

}  // namespace skelcast::clustering
