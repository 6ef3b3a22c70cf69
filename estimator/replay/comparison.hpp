// Sets a target's replay beside the reference, window by window, and scales both to the whole run.
#pragma once

#include "core/time.hpp"
#include "skeleton/replay/result.hpp"
#include "skeleton/skeleton.hpp"

namespace skelcast::estimator::replay {

/// Of the time between MPI_Init and MPI_Finalize.
struct Comparison {
  core::Seconds reference{0};
  core::Seconds target{0};
  /// The standard error of their difference, from the choice of windows and the noise of timing them.
  core::Seconds error{0};
  /// The share of the traced time in strata of which both replays timed a window.
  double reach = 0;
};

/// Both results must belong to the skeleton.
[[nodiscard]] Comparison compare(const skeleton::Skeleton& skeleton,
                                 const skeleton::replay::Result& reference,
                                 const skeleton::replay::Result& target);

}  // namespace skelcast::estimator::replay
