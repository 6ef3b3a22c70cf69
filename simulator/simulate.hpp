// Replays a workload under a policy, and measures waits and predictions.
#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "simulator/policy.hpp"

namespace skelcast::simulator {

struct Metrics {
  std::size_t jobs = 0;
  /// Of max(1, (wait + run) / max(run, 10 s)).
  double mean_bounded_slowdown = 0;
  core::Seconds mean_wait{0};
  core::Seconds opted_out_mean_wait{0};
  core::Seconds total_wait{0};
  core::Seconds max_wait{0};
  core::Seconds mean_turnaround{0};
  /// Mean of min / max of the runtime and its prediction at submission.
  double accuracy = 0;
  /// Share of jobs that ended within the 90% upper bound given at submission.
  double coverage_90 = 0;
  std::size_t promotions = 0;
  /// Promoted jobs that were still running when the blocked job should have started.
  std::size_t broken_promotions = 0;
};

struct Simulation {
  Metrics metrics;
  /// By job.
  std::vector<Start> starts;
};

/// At each instant: completions, then expired plans, then arrivals, then one scheduling pass.
[[nodiscard]] Simulation simulate(const Workload& workload, Policy& policy);

/// The mean of each figure over several runs, with counts rounded down. Needs at least one.
[[nodiscard]] Metrics mean_of(std::span<const Metrics> runs);

}  // namespace skelcast::simulator
