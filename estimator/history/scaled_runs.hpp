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
  /// Drops the models that a new run of `series` has made stale.
  void invalidate(const core::Digest& series);

  /// The first call for a series fits its model, in milliseconds. Later calls take microseconds.
  [[nodiscard]] std::optional<OwnPrediction> predict(std::span<const OwnRun> runs,
                                                     const core::JobFeatures& job,
                                                     std::optional<core::NodeClassId> node_class) const;

 private:
  struct CachedModel {
    core::Digest series;
    core::Digest inputs;
    std::optional<core::NodeClassId> node_class;
    /// Empty when none could be validated.
    std::optional<scaling::Model> model;
  };

  [[nodiscard]] std::optional<scaling::Model> model_for(std::span<const OwnRun> runs,
                                                        const core::JobFeatures& job,
                                                        std::optional<core::NodeClassId> node_class) const;

  /// Oldest first.
  mutable std::vector<CachedModel> cache_;
};

}  // namespace skelcast::estimator::history
