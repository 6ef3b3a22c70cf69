#include "estimator/replay/comparison.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <numeric>

#include "estimator/replay/extrapolation.hpp"

namespace skelcast::estimator::replay {
namespace {

using TimeByWindow = std::map<std::uint32_t, core::Seconds>;

/// The mean, not the median or the least: a slow repeat may be real throttling, which the run would meet too.
TimeByWindow mean_times(const skeleton::replay::Result& result) {
  TimeByWindow times;
  std::map<std::uint32_t, int> repeats;
  for (const auto& [window, elapsed] : result.times) {
    times[window] += elapsed;
    ++repeats[window];
  }
  for (auto& [window, time] : times) time /= repeats[window];
  return times;
}

/// The traced time of a stratum that some of its windows stand for.
std::vector<double> weighted_durations(const skeleton::Skeleton& skeleton, const auto& counts) {
  std::vector<double> durations(skeleton.strata.size());
  for (std::uint32_t index = 0; index < skeleton.windows.size(); ++index) {
    const skeleton::Window& window = skeleton.windows[index];
    const auto duration = std::max(window.traced_duration, std::chrono::nanoseconds(1));
    if (counts(index)) durations[window.stratum] += window.weight * core::Seconds(duration).count();
  }
  return durations;
}

core::Seconds standard_error(std::span<const Observation> observations, const Extrapolation& reference,
                             const Extrapolation& target) {
  double variance = 0;
  for (std::size_t index = 0; index < observations.size(); ++index) {
    const core::Seconds residual = target.residuals[index] - reference.residuals[index];
    variance += std::pow(observations[index].weight * residual.count(), 2);
  }
  // The fit has usually spent two degrees of freedom: on computing, and on what the target changes.
  const auto count = static_cast<double>(observations.size());
  return core::Seconds(std::sqrt(variance * count / std::max(1.0, count - 2)));
}

}  // namespace

Comparison compare(const skeleton::Skeleton& skeleton, const skeleton::replay::Result& reference,
                   const skeleton::replay::Result& target) {
  const TimeByWindow reference_times = mean_times(reference);
  const TimeByWindow target_times = mean_times(target);
  const auto in_both = [&](std::uint32_t window) {
    return reference_times.contains(window) && target_times.contains(window);
  };
  const auto drawn = weighted_durations(skeleton, [](std::uint32_t) { return true; });
  const auto timed = weighted_durations(skeleton, in_both);

  std::vector<Observation> on_reference;
  std::vector<Observation> on_target;
  for (const auto& [index, elapsed] : target_times) {
    if (!in_both(index)) continue;
    const skeleton::Window& window = skeleton.windows[index];
    // The windows that were timed also stand for those of their stratum that were not.
    const double weight = window.weight * drawn[window.stratum] / timed[window.stratum];
    const skeleton::replay::Load load = skeleton::replay::load_of(window, skeleton);
    on_reference.push_back({load, weight, reference_times.at(index)});
    on_target.push_back({load, weight, elapsed});
  }

  double reached = 0;
  for (std::size_t stratum = 0; stratum < drawn.size(); ++stratum) {
    if (timed[stratum] > 0) reached += drawn[stratum];
  }
  const double whole = std::accumulate(drawn.begin(), drawn.end(), 0.0);

  const skeleton::replay::Load whole_run = skeleton::replay::load_of(skeleton);
  const Extrapolation reference_run = extrapolate(on_reference, whole_run);
  const Extrapolation target_run = extrapolate(on_target, whole_run);
  return {.reference = reference_run.total,
          .target = target_run.total,
          .error = standard_error(on_target, reference_run, target_run),
          .reach = whole > 0 ? reached / whole : 1};
}

}  // namespace skelcast::estimator::replay
