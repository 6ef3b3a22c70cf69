// Online quantile tracking on the width of an interval.
#include "estimator/history/calibration.hpp"

#include <algorithm>
#include <cmath>

#include "estimator/history/log_time.hpp"

namespace skelcast::estimator::history {
namespace {

constexpr double kLogStep = 0.015;
constexpr double kStepsForMiss = 9;
/// While the record is young, a run several times further out than the bound counts as up to two misses, so
/// that a bad source is soon found out. Later that would only hold the bounds too wide.
constexpr int kYoungRuns = 32;
// A long lucky streak must not make a source cocksure, nor a bad one silence it for good.
constexpr double kSmallestStretch = 0.8;
constexpr double kLargestStretch = 10;
/// Jobs that were predicted together miss together. Stretched for each, a wide interval would span months.
constexpr double kMostSigmaPerLogStretch = 0.3;

double stretched(double sigma, double stretch) {
  if (stretch <= 1) return sigma * stretch;
  return std::min(sigma * stretch, sigma + kMostSigmaPerLogStretch * std::log(stretch));
}

/// `deviation` and `allowed` are distances from the median in logarithms, towards one side.
double restretched(double stretch, double deviation, double allowed, double largest_miss) {
  const double steps = deviation > allowed ? kStepsForMiss * std::min(deviation / allowed, largest_miss) : -1;
  return std::clamp(stretch * std::exp(steps * kLogStep), kSmallestStretch, kLargestStretch);
}

}  // namespace

core::RuntimeDistribution Calibration::apply(core::RuntimeDistribution claimed) const {
  claimed.sigma_below = stretched(claimed.sigma_below, stretch_below_);
  claimed.sigma_above = stretched(claimed.sigma_above, stretch_above_);
  return claimed;
}

void Calibration::learn(const core::RuntimeDistribution& predicted, const core::Outcome& outcome) {
  const core::Seconds limit = outcome.features.time_limit;
  const core::Seconds elapsed = limit > core::Seconds{0} ? std::min(outcome.elapsed, limit) : outcome.elapsed;
  const double deviation = log_time(elapsed) - log_time(predicted.median);
  const double rounding = kHalfSecond / std::max(elapsed.count(), 1.0);
  const double allowed_above = predicted.sigma_above * kDeviationsTo90 + rounding;
  const double allowed_below = predicted.sigma_below * kDeviationsTo90 + rounding;

  const double largest_miss = runs_ < kYoungRuns ? 2 : 1;
  runs_ = std::min(runs_ + 1, kYoungRuns);

  // A run that was stopped can show that the bound was too low, but not that it was too high.
  const bool completed = outcome.ending == core::Ending::completed;
  if (completed || deviation > allowed_above)
    stretch_above_ = restretched(stretch_above_, deviation, allowed_above, largest_miss);
  if (completed) stretch_below_ = restretched(stretch_below_, -deviation, allowed_below, largest_miss);
}

}  // namespace skelcast::estimator::history
