#include "estimator/run_time.hpp"

#include <algorithm>
#include <cmath>

namespace skelcast::estimator {
namespace {

using core::Seconds;

/// Slurm counts whole seconds, and takes some more to start a job and to see its end.
constexpr Seconds kElapsedError{0.6};
constexpr Seconds kElapsedSlack{5};

/// Between two runs on one class.
constexpr double kSigmaOutside = 0.1;

}  // namespace

std::optional<Seconds> time_outside(Seconds elapsed, std::span<const core::SkeletonSummary> launches) {
  for (const core::SkeletonSummary& launch : launches) elapsed -= launch.launch;
  if (elapsed < -kElapsedSlack) return std::nullopt;
  return std::max(elapsed, Seconds{0});
}

bool fits_within(Seconds elapsed, const core::SkeletonSummary& launch) {
  return launch.traced <= elapsed + kElapsedSlack;
}

core::RuntimeDistribution RunTime::total() const {
  // Nothing shows how much of the time outside is computing and how much is waiting. So it lies between
  // unchanged and scaled in full, and those are the ends of its interval.
  constexpr double kDeviationsTo95 = 1.645;
  const Seconds scaled = outside * std::sqrt(slowdown);
  const auto outside_error = [&](double bound) {
    return std::hypot(kSigmaOutside * scaled.count(), (outside * bound - scaled).count() / kDeviationsTo95,
                      kElapsedError.count());
  };

  // The launches' errors are taken to go the same way, since one class and one set of kernels cause them.
  Seconds median = scaled;
  Seconds below{0};
  Seconds above{0};
  for (const core::RuntimeDistribution& launch : launches) {
    median += launch.median;
    below += launch.median * launch.sigma_below;
    above += launch.median * launch.sigma_above;
  }
  return {median, std::hypot(below.count(), outside_error(std::min(slowdown, 1.0))) / median.count(),
          std::hypot(above.count(), outside_error(std::max(slowdown, 1.0))) / median.count()};
}

}  // namespace skelcast::estimator
