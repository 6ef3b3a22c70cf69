// Cuts the usable nodes into a few pools, so that each waiting job may use a pool either whole or not at all.
#pragma once

#include <bitset>
#include <map>

#include "scheduling/node_map.hpp"

namespace skelcast::scheduling {

/// Past this many, a job that may use part of a pool is taken to use all of it.
inline constexpr std::size_t kMaxPools = 64;
using PoolSet = std::bitset<kMaxPools>;

class Pools {
 public:
  struct Pool {
    NodeSet nodes;
    std::int64_t processors = 0;
    std::optional<core::NodeClassId> node_class;
  };

  /// No pool lies across a class, or across any of `borders`.
  Pools(const NodeMap& cluster, std::span<const NodeSet* const> borders);

  [[nodiscard]] const std::vector<Pool>& all() const { return pools_; }
  /// Those that have any of these nodes. The set must outlive this object.
  [[nodiscard]] PoolSet among(const NodeSet& nodes) const;

 private:
  void cut_along(const NodeSet& border);

  std::vector<Pool> pools_;
  mutable std::map<const NodeSet*, PoolSet> known_;
};

}  // namespace skelcast::scheduling
