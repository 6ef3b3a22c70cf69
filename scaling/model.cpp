// Turns a fitted regressor's opinions into a prediction with a 90% interval.
#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <numbers>

#include "scaling/fitted.hpp"

namespace skelcast::scaling {
namespace {

/// No data can show that a program keeps to its curve at sizes that were never run: it may outgrow a cache or
/// change algorithm. This much relative error is allowed for each doubling from the nearest measurement.
constexpr double kDriftPerDoubling = 0.03;
constexpr double kMostDoublings = 6;
/// An opinion further than this from the prediction, as a natural logarithm, counts as this far.
constexpr double kWidestLogRatio = 5;

/// One opinion, as a normal distribution of log(run / prediction).
struct LogOpinion {
  double weight;
  double centre;
  double deviation;
};

double mixture_quantile(std::span<const LogOpinion> mixture, double probability) {
  constexpr int kHalvings = 18;
  double below = -2 * kWidestLogRatio;
  double above = 2 * kWidestLogRatio;
  for (int i = 0; i < kHalvings; ++i) {
    const double middle = (below + above) / 2;
    double share = 0;
    for (const LogOpinion& each : mixture) {
      share += each.weight * std::erfc((each.centre - middle) / (each.deviation * std::numbers::sqrt2)) / 2;
    }
    (share < probability ? below : above) = middle;
  }
  return (below + above) / 2;
}

Estimate estimate_from(std::span<const Opinion> opinions, double shared_variance) {
  constexpr double kLeastDeviation = 1e-3;
  const double predicted = opinions.front().mean;
  std::vector<LogOpinion> mixture;
  for (const Opinion& opinion : opinions) {
    const double ratio =
        std::clamp(opinion.mean / predicted, std::exp(-kWidestLogRatio), std::exp(kWidestLogRatio));
    const double deviation =
        std::hypot(opinion.error / (ratio * predicted), opinion.scatter, std::sqrt(shared_variance));
    mixture.push_back(
        {opinion.weight, std::log(ratio), std::clamp(deviation, kLeastDeviation, kWidestLogRatio)});
  }
  return {predicted, predicted * std::exp(std::min(mixture_quantile(mixture, 0.05), 0.0)),
          predicted * std::exp(std::max(mixture_quantile(mixture, 0.95), 0.0))};
}

}  // namespace

std::variant<Estimate, Refusal> Model::predict(std::span<const double> at) const {
  const Fitted& fitted = *fitted_;
  if (at.size() != fitted.parameters.size()) {
    return Refusal{fmt::format("the model needs a value for each of {}", fmt::join(fitted.parameters, ", "))};
  }
  Coordinates where{};
  std::size_t varying = 0;
  for (std::size_t i = 0; i < at.size(); ++i) {
    const std::string& name = fitted.parameters[i];
    if (const std::optional<double> fixed = fitted.fixed_values[i]) {
      if (at[i] == *fixed) continue;
      return Refusal{
          fmt::format("{} was {} in every run, so nothing is known about {}={}", name, *fixed, name, at[i])};
    }
    if (!std::isfinite(fitted.sample.axes[varying].position(at[i]))) {
      return Refusal{fmt::format("{}={} is not a size like those measured", name, at[i])};
    }
    where[varying++] = at[i];
  }

  const double doublings = fitted.sample.distance_to(where);
  if (doublings > kMostDoublings) {
    return Refusal{
        fmt::format("that point is over {} times beyond the nearest measurement", std::exp2(kMostDoublings))};
  }
  const std::vector<Opinion> opinions = fitted.regressor->opinions(where);
  if (!(opinions.front().mean > 0) || !std::isfinite(opinions.front().mean + opinions.front().error)) {
    return Refusal{"the model gives no positive value there; measure nearer to that point"};
  }
  const double drift = doublings * std::hypot(kDriftPerDoubling, fitted.chosen.held_out_error / 2);
  return estimate_from(opinions, fitted.sample.run_variance + drift * drift);
}

std::string Model::text() const {
  std::vector<std::string> names;
  for (std::size_t i = 0; i < fitted_->parameters.size(); ++i) {
    if (!fitted_->fixed_values[i]) names.push_back(fitted_->parameters[i]);
  }
  return fitted_->regressor->text(names);
}

Trial Model::chosen() const { return fitted_->chosen; }

const std::vector<Trial>& Model::trials() const { return fitted_->trials; }

const std::vector<std::string>& Model::notes() const { return fitted_->notes; }

std::string_view to_string(Method method) {
  switch (method) {
    case Method::least_squares:
      return "least-squares";
    case Method::gaussian_process:
      return "gaussian-process";
    case Method::support_vector:
      return "support-vector";
    case Method::composed:
      return "composed";
  }
  return {};
}

}  // namespace skelcast::scaling
