// From the windows that a replay timed to the whole run, by a regression estimator.
//
// The weighted sum of the windows' times is corrected by what the sample has too much or too little of:
// if it holds 4% fewer bytes than the run, those bytes are added at the cost that the windows show for them.
#pragma once

#include <span>
#include <vector>

#include "core/time.hpp"
#include "skeleton/replay/load.hpp"

namespace skelcast::estimator::replay {

struct Observation {
  skeleton::replay::Load load;
  double weight = 1;
  core::Seconds elapsed{0};
};

struct Extrapolation {
  core::Seconds total{0};
  /// For each observation, the time that its load does not explain.
  std::vector<core::Seconds> residuals;
};

[[nodiscard]] Extrapolation extrapolate(std::span<const Observation> observations,
                                        const skeleton::replay::Load& whole_run);

}  // namespace skelcast::estimator::replay
