// A skeleton as workers that go round and round: a task of their own, and then a turn at each thing that they
// share.
#pragma once

#include "core/rates.hpp"
#include "estimator/petri/net.hpp"
#include "skeleton/skeleton.hpp"

namespace skelcast::estimator::petri {

/// Where the ranks run.
struct Layout {
  /// By node: its ranks, and how much longer computing takes there than where the trace was taken. The first
  /// has any master.
  struct Node {
    std::uint32_t ranks = 0;
    double slowdown = 1;
  };
  std::vector<Node> nodes;
  core::LinkRates within_node;
  core::LinkRates between_nodes;
  /// Otherwise it serves as many accesses at once as the traced run needed.
  bool file_system_keeps_up = false;
};

/// That of the traced run.
[[nodiscard]] Layout layout_of(const skeleton::Skeleton& skeleton, const core::NodeRates& rates);

/// A task farm's own figures. For other work, a task is the computing between two of a rank's sends or file
/// accesses.
[[nodiscard]] skeleton::Farm rounds_of(const skeleton::Skeleton& skeleton);

/// Workers of one speed share their places. Shared are the master, the first node's link, and the file
/// system.
[[nodiscard]] Net net_of(const skeleton::Skeleton& skeleton, const Layout& layout);

/// From the first task to the last, by the net's throughput. It is solved if it is small, and else simulated.
[[nodiscard]] core::Seconds time_of_all_tasks(const skeleton::Skeleton& skeleton, const Layout& layout);

}  // namespace skelcast::estimator::petri
