// Decides which waiting jobs may start in a gap that their own time limits would not fit.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "core/prediction.hpp"

namespace skelcast::scheduling {

/// What is free on one node. A machine that is one pool of processors is a single shared node.
struct GapNode {
  /// The caller's own number for the node.
  std::uint32_t index = 0;
  std::uint32_t free_processors = 0;
  std::uint64_t free_memory_mib = 0;
  /// No job runs there, so one that wants whole nodes may have it.
  bool idle = true;
};

/// Room on nodes of one class, free until the blocked job is planned to start.
struct Gap {
  std::vector<GapNode> nodes;
  core::Seconds length{0};
  /// Until a reservation, such as for maintenance, claims the nodes. A job's whole limit must fit this.
  std::optional<core::Seconds> reserved_after;
  /// The sum of `overrun_chance` over the jobs that were promoted into this gap and are still running.
  double risk_taken = 0;
};

/// A waiting job that is ready to run, in the blocked job's priority tier, whose user is not penalised.
struct PromotionCandidate {
  core::JobId job{};
  /// On the gap's class.
  core::RuntimeDistribution runtime;
  /// Zero when the job has no limit. Such a job is never promoted, as its overrun would have no end.
  core::Seconds time_limit{0};
  std::uint32_t nodes = 1;
  std::uint32_t processors_per_node = 1;
  std::uint64_t memory_per_node_mib = 0;
  bool whole_nodes = false;
  /// The `index` of each node that the job may use, in ascending order. Empty for any.
  std::vector<std::uint32_t> allowed_nodes;
};

struct Promotion {
  core::JobId job{};
  /// The `index` of each node to start it on.
  std::vector<std::uint32_t> nodes;
  core::Seconds upper_bound{0};
  /// That the job outlasts the gap.
  double overrun_chance = 0;
};

struct PromotionPolicy {
  /// The upper bound is this quantile of the runtime.
  double confidence = 0.95;
  /// For Slurm to start the job, and to clean up after it.
  core::Seconds margin{10};
  /// The chances of all the jobs in one gap add up to at most this.
  double risk_per_gap = 0.1;
  /// A job may delay the blocked one by at most this much in expectation.
  core::Seconds expected_delay{60};
};

/// Takes candidates in the order given, highest priority first, and never gives out the same room twice.
/// Jobs whose limits fit the gap are left to Slurm's own backfill.
[[nodiscard]] std::vector<Promotion> choose_promotions(Gap gap,
                                                       std::span<const PromotionCandidate> candidates,
                                                       const PromotionPolicy& policy = {});

}  // namespace skelcast::scheduling
