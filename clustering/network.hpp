// The last step of classification: twins are split where the links between them are much slower than the
// links among them. It works from a sparse sample of links, and splits only on evidence.
#pragma once

#include <cstddef>
#include <cstdint>
#include <limits>
#include <vector>

#include "clustering/twins.hpp"

namespace skelcast::clustering {

/// Bandwidth is looked at first, and latency within each part, so that noise in one cannot hide the other.
enum class LinkMetric : std::uint8_t { bandwidth, latency };

/// Some of a group of twins, with the links among them.
struct Subnet {
  Members twins;            ///< Positions in Twins::nodes.
  std::vector<Link> links;  ///< By position in `twins`.
  Members cut_off{};        ///< Those of `twins` that have only slow links, and no class to make of it.
};

/// Links fall into tiers of speed, and an island is a set of nodes that links of one tier connect. A node
/// lies in the fastest island that reaches it.
struct Islands {
  static constexpr std::size_t kAlone = std::numeric_limits<std::size_t>::max();

  std::vector<std::size_t> island_of;  ///< By node: the position of its island's first node.
  std::vector<std::size_t> tier_of;    ///< By node: zero for the fastest tier, kAlone in an island of one.
  std::size_t tiers = 0;
};

[[nodiscard]] Subnet whole_subnet(const Twins& twins);

[[nodiscard]] Islands find_islands(const Subnet& subnet, LinkMetric metric);

[[nodiscard]] std::vector<Subnet> split_subnet(const Subnet& subnet, LinkMetric metric);

/// By bandwidth, then by latency.
[[nodiscard]] std::vector<Subnet> split_by_network(const Twins& twins);

}  // namespace skelcast::clustering
