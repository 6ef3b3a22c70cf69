// Chooses which links to measure next, from what earlier rounds showed and which nodes are idle now.
// Pure: the daemon and the benchmark both call it until it has nothing more to ask.
#pragma once

#include <cstddef>
#include <functional>
#include <string>
#include <vector>

#include "clustering/twins.hpp"

namespace skelcast::clustering {

/// No node takes part in more measurements than this, which keeps a survey within O(n log n) pairs.
[[nodiscard]] std::size_t measurements_per_node(std::size_t twins);

/// One round. No node is in two pairs, except that it may also be paired with itself.
[[nodiscard]] std::vector<NodePair> plan_pairs(const Twins& twins,
                                               const std::function<bool(const std::string&)>& is_available);

}  // namespace skelcast::clustering
