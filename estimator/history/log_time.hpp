// History is reasoned about in logarithms of seconds, where being twice too long and half too short are
// equal errors.
#pragma once

#include <algorithm>
#include <cmath>

#include "core/time.hpp"

namespace skelcast::estimator::history {

/// Slurm reports whole seconds, so a run of "0 s" took about this long, and any run may be off by as much.
inline constexpr double kHalfSecond = 0.5;

/// How many standard deviations above its median a normal distribution has its 90% bound.
inline constexpr double kDeviationsTo90 = 1.2815515655446004;

[[nodiscard]] inline double log_time(core::Seconds time) {
  return std::log(std::max(time.count(), kHalfSecond));
}

[[nodiscard]] inline core::Seconds time_of_log(double logarithm) {
  return core::Seconds{std::exp(logarithm)};
}

}  // namespace skelcast::estimator::history
