// Predicts a size that has not been run from a user's runs of the same series at other sizes, but only
// through a scaling model that predicted held-out runs well.
#pragma once

#include <optional>
#include <span>
#include <vector>

#include "estimator/history/own_runs.hpp"
#include "scaling/scaling.hpp"

namespace skelcast::estimator::history {

class ScaledRuns {
 public:
  /// The first call for a series fits its model, in milliseconds. Later calls take microseconds.
  [[nodiscard]] std::optional<OwnPrediction> predict(std::span<const OwnRun> runs,
                                                     const core::JobFeatures& job,
                                                     const ClassChange& change) const;

 private:
  struct CachedModel {
    /// Of the runs that it was fitted to.
    core::Digest evidence;
    /// Empty when none could be validated.
    std::optional<scaling::Model> model;
  };

  [[nodiscard]] std::optional<scaling::Model> model_for(std::span<const OwnRun> runs,
                                                        const core::JobFeatures& job,
                                                        std::span<const std::size_t> measures) const;

  /// Oldest first.
  mutable std::vector<CachedModel> cache_;
};

}  // namespace skelcast::estimator::history
