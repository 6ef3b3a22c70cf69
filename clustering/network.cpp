// Finds islands with a union-find over the links, fastest tier first, and makes parts of them.
#include "clustering/network.hpp"

#include <algorithm>
#include <numeric>
#include <set>

#include "clustering/bands.hpp"

namespace skelcast::clustering {
namespace {

/// Two more switch hops in a fat tree add about half to the latency, and nobody would draw a class there.
constexpr BandRule kLinkRule{.resolution = 1.8, .clear_gap = 3};
constexpr std::size_t kNoPart = std::numeric_limits<std::size_t>::max();

class DisjointSets {
 public:
  explicit DisjointSets(std::size_t size) : parent_(size) { std::iota(parent_.begin(), parent_.end(), 0); }

  /// The least member of the set.
  std::size_t find(std::size_t member) {
    while (parent_[member] != member) member = parent_[member] = parent_[parent_[member]];
    return member;
  }

  void join(std::size_t one, std::size_t other) {
    const auto [first, second] = std::minmax({find(one), find(other)});
    parent_[second] = first;
  }

 private:
  std::vector<std::size_t> parent_;
};

/// Gives each island a part of its own, unless it adjoins one from which no measurement separates it.
class PartBuilder {
 public:
  PartBuilder(const Subnet& subnet, const Islands& islands)
      : part_of_(subnet.twins.size(), kNoPart), slow_partners_(subnet.twins.size()) {
    for (const Link& link : subnet.links) {
      if (islands.island_of[link.from] == islands.island_of[link.to]) continue;
      slow_partners_[link.from].push_back(link.to);
      slow_partners_[link.to].push_back(link.from);
    }
  }

  void place_island(const Members& island) {
    std::set<std::size_t> separated;
    for (const std::size_t node : island) {
      for (const std::size_t partner : slow_partners_[node]) separated.insert(part_of_[partner]);
    }
    std::size_t part = nearest_part(island.front());
    if (part == kNoPart || separated.contains(part)) part = parts_++;
    for (const std::size_t node : island) part_of_[node] = part;
  }

  /// For a node that the links do not place, its name is the only hint left.
  void place_beside_neighbour(std::size_t node) { part_of_[node] = nearest_part(node); }

  [[nodiscard]] bool has_slow_link(std::size_t node) const { return !slow_partners_[node].empty(); }
  [[nodiscard]] std::size_t parts() const { return parts_; }
  [[nodiscard]] std::size_t part_of(std::size_t node) const { return part_of_[node]; }

 private:
  [[nodiscard]] std::size_t nearest_part(std::size_t node) const {
    for (std::size_t distance = 1; distance < part_of_.size(); ++distance) {
      if (node >= distance && part_of_[node - distance] != kNoPart) return part_of_[node - distance];
      if (node + distance < part_of_.size() && part_of_[node + distance] != kNoPart) {
        return part_of_[node + distance];
      }
    }
    return kNoPart;
  }

  std::vector<std::size_t> part_of_;
  std::vector<Members> slow_partners_;
  std::size_t parts_ = 0;
};

std::vector<Subnet> subnets_of(const Subnet& whole, const PartBuilder& builder,
                               const std::set<std::size_t>& cut_off) {
  std::vector<Subnet> parts(builder.parts());
  std::vector<std::size_t> position(whole.twins.size());
  for (std::size_t node = 0; node < whole.twins.size(); ++node) {
    Subnet& part = parts[builder.part_of(node)];
    position[node] = part.twins.size();
    part.twins.push_back(whole.twins[node]);
    if (cut_off.contains(whole.twins[node])) part.cut_off.push_back(whole.twins[node]);
  }
  for (const Link& link : whole.links) {
    if (builder.part_of(link.from) != builder.part_of(link.to)) continue;
    if (cut_off.contains(whole.twins[link.from]) || cut_off.contains(whole.twins[link.to])) continue;
    parts[builder.part_of(link.from)].links.push_back(
        {position[link.from], position[link.to], link.measured});
  }
  return parts;
}

}  // namespace

Subnet whole_subnet(const Twins& twins) {
  Subnet subnet{.twins = Members(twins.nodes.size()), .links = twins.links};
  std::iota(subnet.twins.begin(), subnet.twins.end(), 0);
  return subnet;
}

Islands find_islands(const Subnet& subnet, LinkMetric metric) {
  std::vector<double> costs;
  costs.reserve(subnet.links.size());
  for (const Link& link : subnet.links) {
    const core::LinkRates& rates = link.measured.rates;
    costs.push_back(metric == LinkMetric::latency ? rates.latency.count() : 1 / rates.bytes_per_second);
  }
  const std::vector<std::size_t> link_tier = find_bands(costs, kLinkRule);

  const std::size_t nodes = subnet.twins.size();
  Islands islands{.tier_of = std::vector(nodes, Islands::kAlone),
                  .tiers = link_tier.empty() ? 0 : std::ranges::max(link_tier) + 1};
  DisjointSets sets(nodes);
  for (std::size_t tier = 0; tier < islands.tiers; ++tier) {
    for (std::size_t index = 0; index < subnet.links.size(); ++index) {
      const Link& link = subnet.links[index];
      if (link_tier[index] != tier || islands.tier_of[link.from] < tier || islands.tier_of[link.to] < tier) {
        continue;
      }
      sets.join(link.from, link.to);
      islands.tier_of[link.from] = islands.tier_of[link.to] = tier;
    }
  }
  for (std::size_t node = 0; node < nodes; ++node) islands.island_of.push_back(sets.find(node));
  return islands;
}

std::vector<Subnet> split_subnet(const Subnet& subnet, LinkMetric metric) {
  const Islands islands = find_islands(subnet, metric);
  if (islands.tiers <= 1) return {subnet};

  std::vector<Members> members(subnet.twins.size());
  for (std::size_t node = 0; node < members.size(); ++node) members[islands.island_of[node]].push_back(node);
  std::erase_if(members, [](const Members& island) { return island.empty(); });
  const std::size_t largest = std::ranges::max_element(members, {}, &Members::size)->size();

  PartBuilder builder(subnet, islands);
  Members strays;
  for (const Members& island : members) {
    if (islands.tier_of[island.front()] > 0 && is_stray_minority(island.size(), largest)) {
      strays.insert(strays.end(), island.begin(), island.end());
    } else {
      builder.place_island(island);
    }
  }

  std::set<std::size_t> cut_off(subnet.cut_off.begin(), subnet.cut_off.end());
  for (const std::size_t node : strays) {
    builder.place_beside_neighbour(node);
    if (builder.has_slow_link(node)) cut_off.insert(subnet.twins[node]);
  }
  return subnets_of(subnet, builder, cut_off);
}

std::vector<Subnet> split_by_network(const Twins& twins) {
  std::vector<Subnet> parts;
  for (const Subnet& same_bandwidth : split_subnet(whole_subnet(twins), LinkMetric::bandwidth)) {
    for (Subnet& part : split_subnet(same_bandwidth, LinkMetric::latency)) parts.push_back(std::move(part));
  }
  return parts;
}

}  // namespace skelcast::clustering
