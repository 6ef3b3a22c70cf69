// The time limit to ask for.
#pragma once

#include <cmath>

#include "core/prediction.hpp"

namespace skelcast::estimator {

/// A job that is killed loses all its work, and one with time to spare only waits a little longer. So this is
/// well past the 99% bound, in round minutes.
[[nodiscard]] inline core::Seconds safe_limit(const core::RuntimeDistribution& runtime) {
  const double minutes = 1.25 * (runtime.quantile(0.99) / std::chrono::minutes{1}) + 2;
  const double step = minutes < 10 ? 1 : minutes < 120 ? 5 : 30;
  return std::chrono::minutes{1} * step * std::ceil(minutes / step);
}

}  // namespace skelcast::estimator
