// What a job's elapsed time consists of: its MPI launches, and what its script does before, between and after
// them. A launch runs from the start of its processes to MPI_Finalize, so its start-up is inside it, and is
// scaled with it by the replay or the model. Every part is counted once.
#pragma once

#include <optional>
#include <span>
#include <vector>

#include "core/prediction.hpp"
#include "core/skeleton_summary.hpp"

namespace skelcast::estimator {

/// What is left of a traced job's elapsed time. Nothing when its launches ran side by side, and so do not
/// add up to it.
[[nodiscard]] std::optional<core::Seconds> time_outside(core::Seconds elapsed,
                                                        std::span<const core::SkeletonSummary> launches);

/// Whether a launch of this length can have been part of the job. A trace that is longer is a forgery.
[[nodiscard]] bool fits_within(core::Seconds elapsed, const core::SkeletonSummary& launch);

/// A job on one class.
struct RunTime {
  std::vector<core::RuntimeDistribution> launches;
  /// As it was measured, on this class if the job has run there.
  core::Seconds outside{0};
  /// How much longer computing takes here than where `outside` was measured.
  double slowdown = 1;

  [[nodiscard]] core::RuntimeDistribution total() const;
};

}  // namespace skelcast::estimator
