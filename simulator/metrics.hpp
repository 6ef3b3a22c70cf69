// What a replay is judged by: waits and predictions over all jobs, and waits by size and by account.
#pragma once

#include <array>
#include <cstddef>
#include <map>
#include <span>
#include <string_view>

#include "simulator/policy.hpp"

namespace skelcast::simulator {

/// By share of the processors of the job's pool.
inline constexpr std::array<std::string_view, 4> kSizeNames{"up to 1/64", "up to 1/16", "up to 1/4",
                                                            "over 1/4"};

/// Its place among those.
[[nodiscard]] std::size_t size_group(std::uint64_t processors, std::uint64_t of);

struct GroupMetrics {
  std::size_t jobs = 0;
  double core_hours = 0;
  double mean_bounded_slowdown = 0;
  core::Seconds mean_wait{0};
  core::Seconds weighted_mean_wait{0};
};

/// Weights are the core-hours that each job used.
struct Metrics {
  std::size_t jobs = 0;
  /// Of max(1, (wait + run) / max(run, 10 s)).
  double mean_bounded_slowdown = 0;
  core::Seconds mean_wait{0};
  core::Seconds weighted_mean_wait{0};
  core::Seconds opted_out_mean_wait{0};
  core::Seconds total_wait{0};
  core::Seconds max_wait{0};
  core::Seconds mean_turnaround{0};
  /// Mean of min / max of the runtime and its prediction at submission.
  double accuracy = 0;
  double weighted_accuracy = 0;
  /// Share of jobs that ended within the 90% upper bound given at submission.
  double coverage_90 = 0;
  /// The geometric mean of that bound over the runtime.
  double bound_90_over_runtime = 0;
  /// Of the jobs that completed, the share that a suggested limit would have cut off.
  double over_safe_limit = 0;
  /// The geometric mean of that limit over the user's own.
  double safe_over_own_limit = 0;
  std::size_t promotions = 0;
  /// Promoted jobs that were still running when the blocked job should have started.
  std::size_t broken_promotions = 0;

  std::array<GroupMetrics, kSizeNames.size()> by_size;
  std::map<core::Digest, GroupMetrics> by_account;
};

/// Both are by job. Broken promotions are left for the caller to count.
[[nodiscard]] Metrics measure(const Workload& workload, std::span<const Start> starts,
                              std::span<const Forecast> forecasts);

/// The waits that the jobs really had. Take them before shaking the workload or modelling classes.
[[nodiscard]] Metrics measure_logged(const Workload& workload);

/// The mean of each figure over several runs of the same jobs, with counts rounded down. Needs at least one.
[[nodiscard]] Metrics mean_of(std::span<const Metrics> runs);

}  // namespace skelcast::simulator
