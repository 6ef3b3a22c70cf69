// Scores past predictions against what happened, beside two baselines that need no Skelcast.
#pragma once

#include <array>
#include <cstddef>
#include <optional>
#include <string>
#include <unordered_map>
#include <vector>

#include "core/job/outcome.hpp"

namespace skelcast::estimator {

struct AccuracyRow {
  /// `answer`, `probe`, `model`, `history`, `time limit` or `last two`.
  std::string source;
  /// The jobs that this source predicted. The figures below are zero when there are none.
  std::size_t jobs = 0;
  /// Mean of min(predicted, actual) / max(predicted, actual).
  double accuracy = 0;
  /// Median of |predicted - actual| / actual, to the nearest 0.1%, and at most 10.
  double median_error = 0;
  /// Share of jobs that ended within the 90% upper bound. For a baseline, within its one figure.
  double coverage_90 = 0;
  /// Share of jobs inside the central 90% interval. Baselines have none.
  std::optional<double> interval_coverage;
};

/// Takes outcomes in the order they ended. Its memory grows with the users, not with the jobs.
/// Failed and cancelled jobs are not scored, since their runtime is unknown. Predictions are cut at the
/// job's time limit, as the job itself is.
class AccuracyTally {
 public:
  void add(const core::Outcome& outcome);

  /// Always the six rows, in the order above.
  [[nodiscard]] std::vector<AccuracyRow> rows() const;

 private:
  struct Score {
    std::size_t jobs = 0;
    double accuracy_sum = 0;
    std::size_t within_bound = 0;
    std::size_t within_interval = 0;
    std::vector<std::size_t> error_counts;

    void add(core::RuntimeDistribution predicted, const core::Outcome& outcome);
    [[nodiscard]] AccuracyRow row(std::string source, bool has_interval) const;
  };

  struct Finish {
    core::Instant ended;
    core::Seconds elapsed;
  };

  [[nodiscard]] core::Seconds last_two_mean(const core::JobFeatures& job) const;

  Score answer_;
  std::array<Score, 3> sources_;
  Score time_limit_;
  Score last_two_;
  std::unordered_map<core::UserId, std::vector<Finish>> finishes_;
};

/// min / max of the two, which is 1 for a perfect prediction. Times under a second count as one.
[[nodiscard]] double accuracy_of(core::Seconds predicted, core::Seconds actual);

}  // namespace skelcast::estimator
