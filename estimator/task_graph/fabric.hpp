// The time that messages and collectives take on surveyed links.
//
// Ranks on one node copy to each other without contention. All that leaves a node queues on that node's one
// link, which is a token bucket: after a rest it passes a burst ahead of its rate. Switches never congest.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "core/rates.hpp"
#include "skeleton/operation.hpp"

namespace skelcast::estimator::task_graph {

using core::Seconds;
using skeleton::Rank;

/// Where a graph is evaluated.
struct Machine {
  core::LinkRates within_node;
  core::LinkRates between_nodes;
  std::vector<std::uint32_t> node_of_rank;
  double slowdown = 1;  ///< Of computing, against where the trace was taken.
};

class Fabric {
 public:
  explicit Fabric(const Machine& machine);

  /// When a message that may leave at `ready` has arrived. Call it in about the order of `ready`.
  [[nodiscard]] Seconds deliver(Rank from, Rank to, double bytes, Seconds ready);

  /// When a collective ends that its last member entered at `ready`. `bytes` is as in skeleton::Collective,
  /// and for the forms whose sizes vary, the mean over the members.
  [[nodiscard]] Seconds collective(skeleton::CollectiveKind kind, std::span<const Rank> members, double bytes,
                                   Seconds ready);

 private:
  [[nodiscard]] Seconds leave_node(std::uint32_t node, double bytes, Seconds ready);
  [[nodiscard]] Seconds copy_time(double bytes) const;

  const Machine& machine_;
  std::vector<Seconds> link_clear_;  ///< By node: when its link would be clear if it had no burst.
};

/// The wall time that the phase took where it was traced.
[[nodiscard]] Seconds duration_of(const skeleton::Compute& phase);

}  // namespace skelcast::estimator::task_graph
