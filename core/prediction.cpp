#include "core/prediction.hpp"

#include <algorithm>
#include <boost/math/special_functions/erf.hpp>
#include <cmath>
#include <numbers>

namespace skelcast::core {

Seconds RuntimeDistribution::quantile(double probability) const {
  using InDoubles = boost::math::policies::policy<boost::math::policies::promote_double<false>>;
  const double deviations = std::numbers::sqrt2 * boost::math::erf_inv(2 * probability - 1, InDoubles{});
  return median * std::exp(deviations * (deviations < 0 ? sigma_below : sigma_above));
}

double RuntimeDistribution::probability_within(Seconds limit) const {
  const double sigma = limit < median ? sigma_below : sigma_above;
  if (sigma <= 0 || limit <= Seconds{0} || median <= Seconds{0}) return limit < median ? 0 : 1;
  return std::erfc(-std::log(limit / median) / (sigma * std::numbers::sqrt2)) / 2;
}

const Prediction* prediction_on(std::span<const Prediction> predictions,
                                std::optional<NodeClassId> node_class) {
  auto found = std::ranges::find(predictions, node_class, &Prediction::node_class);
  if (found == predictions.end()) {
    found = std::ranges::max_element(predictions, {}, [](const auto& each) { return each.runtime.median; });
  }
  return found == predictions.end() ? nullptr : &*found;
}

std::string_view name_of(Source source) {
  switch (source) {
    case Source::probe:
      return "probe";
    case Source::model:
      return "model";
    case Source::history:
      break;
  }
  return "history";
}

}  // namespace skelcast::core
