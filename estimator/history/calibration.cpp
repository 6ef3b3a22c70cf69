// Online quantile tracking on the width of an interval.
#include "estimator/history/calibration.hpp"

#include <algorithm>
#include <cmath>

#include "estimator/history/log_time.hpp"

namespace skelcast::estimator::history {
namespace {

constexpr double kLogStep = 0.015;
constexpr double kStepsForMiss = 9;
/// A run several times further out than the bound counts as up to this many misses.
constexpr double kLargestMiss = 2;
// A long lucky streak must not make a source cocksure, nor a bad one silence it for good.
constexpr double kSmallestStretch = 0.8;
constexpr double kLargestStretch = 10;

/// `deviation` and `allowed` are distances from the median in logarithms, towards one side.
double restretched(double stretch, double deviation, double allowed) {
  const double steps = deviation > allowed ? kStepsForMiss * std::min(deviation / allowed, kLargestMiss) : -1;
  return std::clamp(stretch * std::exp(steps * kLogStep), kSmallestStretch, kLargestStretch);
}

}  // namespace

core::RuntimeDistribution Calibration::apply(core::RuntimeDistribution claimed) const {
  claimed.sigma_below *= stretch_below_;
  claimed.sigma_above *= stretch_above_;
  return claimed;
}

void Calibration::learn(const core::RuntimeDistribution& predicted, const core::Outcome& outcome) {
  const core::Seconds limit = outcome.features.time_limit;
  const core::Seconds elapsed = limit > core::Seconds{0} ? std::min(outcome.elapsed, limit) : outcome.elapsed;
  const double deviation = log_time(elapsed) - log_time(predicted.median);
  const double rounding = kHalfSecond / std::max(elapsed.count(), 1.0);
  const double allowed_above = predicted.sigma_above * kDeviationsTo90 + rounding;
  const double allowed_below = predicted.sigma_below * kDeviationsTo90 + rounding;

  // A run that was stopped can show that the bound was too low, but not that it was too high.
  const bool completed = outcome.ending == core::Ending::completed;
  if (completed || deviation > allowed_above)
    stretch_above_ = restretched(stretch_above_, deviation, allowed_above);
  if (completed) stretch_below_ = restretched(stretch_below_, -deviation, allowed_below);
}

}  // namespace skelcast::estimator::history
