// Inverse-variance weighting in logarithms.
#include "estimator/combination.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

namespace skelcast::estimator {
namespace {

double precision_of(const core::Prediction& prediction) {
  constexpr double kSmallestVariance = 1e-4;
  const core::RuntimeDistribution& runtime = prediction.runtime;
  const double variance = (std::pow(runtime.sigma_below, 2) + std::pow(runtime.sigma_above, 2)) / 2;
  return 1 / std::max(variance, kSmallestVariance);
}

}  // namespace

bool is_usable(const core::RuntimeDistribution& runtime) {
  constexpr double kLargestSigma = 100;
  const auto in_range = [](double sigma) { return sigma >= 0 && sigma <= kLargestSigma; };
  return runtime.median > core::Seconds{0} && runtime.median < std::chrono::years{100} &&
         in_range(runtime.sigma_below) && in_range(runtime.sigma_above);
}

core::Prediction combine(std::span<const core::Prediction> predictions) {
  const core::Prediction& leader = *std::ranges::max_element(predictions, {}, precision_of);
  core::Prediction answer = leader;
  if (predictions.size() == 1) return answer;

  double total = 0;
  double centre = 0;
  for (const core::Prediction& prediction : predictions) {
    total += precision_of(prediction);
    centre += precision_of(prediction) * std::log(prediction.runtime.median.count());
  }
  centre /= total;

  double variance_below = std::pow(leader.runtime.sigma_below, 2);
  double variance_above = std::pow(leader.runtime.sigma_above, 2);
  for (const core::Prediction& prediction : predictions) {
    const double share = precision_of(prediction) / total;
    const double offset = std::log(prediction.runtime.median.count()) - centre;
    (offset < 0 ? variance_below : variance_above) += 2 * share * offset * offset;
    if (&prediction == &leader) continue;
    answer.basis += fmt::format("; {} counts {:.0f}%", name_of(prediction.source), 100 * share);
  }
  answer.runtime = {core::Seconds{std::exp(centre)}, std::sqrt(variance_below), std::sqrt(variance_above)};
  return answer;
}

}  // namespace skelcast::estimator
