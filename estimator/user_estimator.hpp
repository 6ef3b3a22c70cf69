// Everything that is known about one user's jobs, and the order in which it is trusted.
#pragma once

#include "estimator/estimator.hpp"
#include "estimator/history/calibration.hpp"
#include "estimator/history/own_runs.hpp"
#include "estimator/history/scaled_runs.hpp"
#include "estimator/history/similar_jobs.hpp"

namespace skelcast::estimator {

class UserEstimator {
 public:
  void observe(const core::Outcome& outcome);

  [[nodiscard]] Estimate estimate(const core::JobFeatures& job, std::optional<core::NodeClassId> node_class,
                                  std::span<const core::Prediction> evidence,
                                  const ClassRatios* ratios) const;

  [[nodiscard]] std::span<const history::OwnRun> own_runs() const { return own_runs_.runs(); }
  [[nodiscard]] std::size_t remembered_runs() const { return own_runs_.runs().size() + similar_jobs_.size(); }

 private:
  enum class Step : std::uint8_t { repeats, other_sizes, guess };

  struct Recalled {
    history::OwnPrediction own;
    Step step;
  };

  void score_predictions(const core::Outcome& outcome);
  /// The calibrated word of the first step of history that has any.
  [[nodiscard]] core::OrAbstention<Recalled> recall(const core::JobFeatures& job,
                                                    const history::ClassChange& change) const;

  history::OwnRuns own_runs_;
  history::ScaledRuns scaled_runs_;
  history::SimilarJobs similar_jobs_;

  history::Calibration probe_record_;
  history::Calibration model_record_;
  history::Calibration own_runs_record_;
  history::Calibration similar_jobs_record_;
  history::Calibration combination_record_;
};

}  // namespace skelcast::estimator
