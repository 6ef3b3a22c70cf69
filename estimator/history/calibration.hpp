// One source's record of error for one user, as a stretch of each side of its intervals.
#pragma once

#include "core/job/outcome.hpp"

namespace skelcast::estimator::history {

/// Tracks the 10% and 90% bounds online: a miss widens that side by nine steps and a hit narrows it by
/// one, so it settles where one run in ten falls outside, whatever the shape of the errors.
class Calibration {
 public:
  [[nodiscard]] core::RuntimeDistribution apply(core::RuntimeDistribution claimed) const;

  /// `predicted` is what `apply` gave for the job.
  void learn(const core::RuntimeDistribution& predicted, const core::Outcome& outcome);

 private:
  double stretch_below_ = 1;
  double stretch_above_ = 1;
  int runs_ = 0;
};

}  // namespace skelcast::estimator::history
