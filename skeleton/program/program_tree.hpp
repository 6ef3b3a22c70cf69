// Folded programs as trees, and the two things done to them: merging the programs of unlike ranks by longest
// common subsequence, and pruning what is too long to read.
#pragma once

#include <chrono>
#include <cstdint>
#include <limits>
#include <vector>

#include "skeleton/folding/suffix_array.hpp"
#include "skeleton/operation.hpp"

namespace skelcast::skeleton::program {

/// The symbol of a node that stands for calls which are not shown.
inline constexpr folding::Symbol kElidedSymbol = 0;

/// The sizes and times of all executions of one call.
struct Measures {
  std::uint64_t executions = 0;
  std::uint64_t fewest_bytes = std::numeric_limits<std::uint64_t>::max();
  std::uint64_t most_bytes = 0;
  double compute_seconds = 0;  ///< Before the call.
  double total_seconds = 0;    ///< That, and the call itself. A loop has the sum over its body.

  void add(const Measures& other);
};

/// A call, or a loop when it has a body.
struct Node {
  folding::Symbol symbol = kElidedSymbol;
  std::vector<Node> body{};
  std::uint64_t fewest_trips = 0;
  std::uint64_t most_trips = 0;
  std::vector<std::uint32_t> groups{};  ///< The groups of like ranks that run it.
  Measures measures{};
};

/// Aligns the two programs. What both do appears once; each keeps its own order.
[[nodiscard]] std::vector<Node> merge(std::vector<Node> left, std::vector<Node> right);

/// Keeps the `limit` costliest nodes, with one elided node for each stretch left out. Returns how many went.
std::uint64_t prune(std::vector<Node>& nodes, std::size_t limit);

}  // namespace skelcast::skeleton::program
