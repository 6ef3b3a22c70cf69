// The first two steps of classification: nodes are split by hardware, and then by measured speed.
#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include "clustering/measurements.hpp"

namespace skelcast::clustering {

struct Twin {
  std::string name;
  core::KernelRates rates;
  bool slow = false;  ///< Much slower than the others, yet with too few like it to make a class.
  /// It is slow, alone or between two groups, so one bad measurement could be deciding its class.
  bool doubtful = false;
};

/// A measured link, by the positions of its ends in a list of nodes.
struct Link {
  std::size_t from = 0;
  std::size_t to = 0;
  MeasuredLink measured;
};

/// Nodes that only the network could still tell apart.
struct Twins {
  std::vector<Twin> nodes;  ///< In NameOrder.
  std::vector<Link> links;  ///< Between two different ones.
  std::vector<MeasuredLink> links_within_nodes;
};

/// Every measured node is in exactly one group.
[[nodiscard]] std::vector<Twins> find_twins(const Measurements& measurements);

}  // namespace skelcast::clustering
