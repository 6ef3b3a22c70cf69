// When the waiting jobs will start and end, from several runs of backfill on runtimes drawn from their
// predictions.
#pragma once

#include "scheduling/jobs.hpp"

namespace skelcast::scheduling {

/// A time from now. Four times in five it lies between `early` and `late`.
struct TimeRange {
  core::Seconds early{0};
  core::Seconds expected{0};
  core::Seconds late{0};
};

struct JobForecast {
  std::optional<TimeRange> start;
  /// Of an array, that of its last task.
  std::optional<TimeRange> end;
};

struct ForecastOptions {
  /// Placements and promotions take effect, as in active mode.
  bool is_steered = false;
  /// The only job whose start is wanted.
  std::optional<std::size_t> awaited;
};

/// One for each waiting job. It is empty for a job that is not ready, fits nowhere, or lies too far ahead.
[[nodiscard]] std::vector<JobForecast> forecast_queue(const NodeMap& cluster, const Jobs& jobs,
                                                      const ForecastOptions& options);

/// How much longer it takes, given that it has not ended. Nothing without a prediction.
[[nodiscard]] std::optional<TimeRange> time_left(const RunningJob& job);

}  // namespace skelcast::scheduling
