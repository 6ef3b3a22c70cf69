#include "estimator/replay/compute_change.hpp"

#include <algorithm>
#include <cmath>

namespace skelcast::estimator::replay {
namespace {

/// Past this, the 90% interval spans more than a factor of ten.
constexpr double kLargestComputeSigma = 0.7;

/// The moments for which a target times each kind of work are this uncertain by themselves.
double beyond_timing_noise(double spread) {
  constexpr double kTimingNoise = 0.15;
  return std::sqrt(std::max(0.0, spread * spread - kTimingNoise * kTimingNoise));
}

core::ComputeChange change_of_kernels(const skeleton::replay::Calibration& reference,
                                      const skeleton::replay::Calibration& target) {
  const auto [slowdown, spread] =
      core::compare_kernels(reference.speeds.back().rates, target.speeds.back().rates);
  return {slowdown, beyond_timing_noise(spread) / 2};
}

core::ComputeChange change_of_mix(const trace::CodeMix& mix, std::span<const double> reference,
                                  std::span<const double> target) {
  const std::vector<double> shares = trace::sharpened_shares(mix, reference);
  double slowdown = 0;
  double mean = 0;
  double mean_square = 0;
  for (std::size_t part = 0; part < shares.size(); ++part) {
    const double ratio = reference[part] / target[part];
    slowdown += shares[part] * ratio;
    mean += shares[part] * std::log(ratio);
    mean_square += shares[part] * std::log(ratio) * std::log(ratio);
  }
  // Shares that are wrong matter as far as the parts differ. A part's own speed is wrong too, and more so on
  // a CPU that is further from the reference.
  constexpr double kErrorOfShares = 0.35;
  constexpr double kErrorOfParts = 0.13;
  const double spread = beyond_timing_noise(std::sqrt(std::max(0.0, mean_square - mean * mean)));
  const double distance = std::abs(std::log(slowdown));
  const double unknown = mix.unknown_share() + 1 / std::sqrt(std::max(1.0, static_cast<double>(mix.samples)));
  return {slowdown, std::hypot(kErrorOfShares * spread, kErrorOfParts * distance,
                               unknown * std::hypot(spread, distance / 2))};
}

}  // namespace

core::OrAbstention<core::ComputeChange> compute_change(const trace::CodeMix& mix,
                                                       const skeleton::replay::Calibration& reference,
                                                       const skeleton::replay::Calibration& target) {
  core::ComputeChange change = mix.empty() ? change_of_kernels(reference, target)
                                           : change_of_mix(mix, reference.mix_rates, target.mix_rates);
  if (change.sigma > kLargestComputeSigma) {
    return core::Abstention{
        "this CPU treats kinds of instruction very differently from the recorded one, and too little is "
        "known of "
        "which the program uses"};
  }
  change.slowdown *= reference.cpu_share / target.cpu_share;
  return change;
}

}  // namespace skelcast::estimator::replay
