#include "scheduling/pools.hpp"

#include <set>

namespace skelcast::scheduling {

Pools::Pools(const NodeMap& cluster, std::span<const NodeSet* const> borders) : pools_{{cluster.usable()}} {
  for (const MappedClass& mapped : cluster.classes()) cut_along(mapped.members);
  std::set<const NodeSet*> seen;
  for (const NodeSet* border : borders) {
    if (seen.insert(border).second) cut_along(*border);
  }
  for (Pool& pool : pools_) {
    pool.processors = cluster.processors_of(pool.nodes);
    if (const MappedClass* mapped = cluster.class_of(pool.nodes)) pool.node_class = mapped->description.id;
  }
}

void Pools::cut_along(const NodeSet& border) {
  for (std::size_t index = 0, before = pools_.size(); index < before && pools_.size() < kMaxPools; ++index) {
    NodeSet& nodes = pools_[index].nodes;
    if (!nodes.intersects(border) || nodes.is_subset_of(border)) continue;
    NodeSet beyond = nodes - border;
    nodes &= border;
    pools_.push_back({std::move(beyond)});
  }
}

PoolSet Pools::among(const NodeSet& nodes) const {
  const auto [entry, is_new] = known_.try_emplace(&nodes);
  for (std::size_t index = 0; is_new && index < pools_.size(); ++index)
    entry->second[index] = pools_[index].nodes.intersects(nodes);
  return entry->second;
}

}  // namespace skelcast::scheduling
