// Checks the measurements, and holds the contest between the methods.
#include "scaling/scaling.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "scaling/fitted.hpp"
#include "scaling/power_law.hpp"

namespace skelcast::scaling {
namespace {

constexpr double kWorstUsefulError = 0.5;
constexpr double kSuspiciousError = 0.1;

/// A held-out error comes from a handful of points, so it is itself uncertain. A kernel method, which knows
/// no laws of growth, must beat a curve by more than that; a composition, which knows most, may tie.
double handicap(Method method) {
  constexpr double kClearMargin = 1.5;
  if (method == Method::composed) return 1 / kClearMargin;
  return method == Method::least_squares ? 1 : kClearMargin;
}

/// Tuned on fewer points than this, a kernel method wins by luck, and then extrapolates with false
/// confidence.
bool may_displace_a_curve(Method method, const Sample& sample) {
  constexpr std::size_t kFewestKernelPoints = 8;
  return method == Method::composed || sample.points.size() >= kFewestKernelPoints;
}

std::optional<Refusal> fault_in(const Measurements& measurements) {
  const auto usable = [](double number) { return std::isfinite(number) && number >= 0; };
  for (std::size_t i = 0; i < measurements.runs.size(); ++i) {
    const Measurement& run = measurements.runs[i];
    const core::TimeParts parts = run.parts.value_or(core::TimeParts{});
    if (run.at.size() != measurements.parameters.size() ||
        !std::ranges::all_of(run.at, [](double number) { return std::isfinite(number); })) {
      return Refusal{fmt::format("run {} lacks a finite value for each parameter", i + 1)};
    }
    for (const double number :
         {run.value, parts.compute.count(), parts.communication.count(), parts.io.count()}) {
      if (!usable(number))
        return Refusal{fmt::format("run {} measured {}, which is no time or count", i + 1, number)};
    }
  }
  if (measurements.runs.empty()) return Refusal{"there are no measurements"};
  return std::nullopt;
}

std::optional<Refusal> fault_in(const Sample& sample) {
  const std::size_t count = sample.points.size();
  const std::size_t needed = kMinPoints + 2 * (std::max<std::size_t>(sample.axes.size(), 1) - 1);
  if (count < needed) {
    return Refusal{fmt::format("too few points: {} distinct setting{} of the parameters, where {} are needed",
                               count, count == 1 ? "" : "s", needed)};
  }
  if (count > kMaxPoints)
    return Refusal{fmt::format("too many points: {}, where {} is the limit", count, kMaxPoints)};
  constexpr double kRounding = 1e-9;
  const auto [least, most] = std::ranges::minmax(sample.points, {}, &Point::value);
  if (most.value - least.value <= kRounding * most.value) {
    return Refusal{
        fmt::format("the data is constant ({:.6g} at every point), so it shows no scaling", most.value)};
  }
  return std::nullopt;
}

Learner tuned(Method method, const Sample& sample, bool quick) {
  switch (method) {
    case Method::least_squares:
      return tune_curves(sample, quick);
    case Method::gaussian_process:
      return tune_gaussian_process(sample);
    case Method::support_vector:
      return tune_support_vectors(sample, quick);
    case Method::composed:
      return tune_composition(sample, quick);
  }
  return {};
}

void hold_contest(Fitted& fitted, const FitOptions& options) {
  Learner winner;
  fitted.trials.clear();
  for (const Method method :
       {Method::least_squares, Method::gaussian_process, Method::support_vector, Method::composed}) {
    if (options.quick && winner && !may_displace_a_curve(method, fitted.sample)) continue;
    const Learner learner =
        options.method.value_or(method) == method ? tuned(method, fitted.sample, options.quick) : Learner{};
    if (!learner) continue;
    const Trial& trial = fitted.trials.emplace_back(Trial{method, held_out_error(learner, fitted.sample)});
    const bool better = trial.held_out_error * handicap(method) <
                        fitted.chosen.held_out_error * handicap(fitted.chosen.method);
    if (!winner || (better && may_displace_a_curve(method, fitted.sample))) {
      winner = learner;
      fitted.chosen = trial;
    }
  }
  if (winner) fitted.regressor = winner(fitted.sample);
}

/// The one point at a parameter's largest value is never an outlier: it may be where new behaviour starts.
bool at_the_frontier(const Sample& sample, const Point& point) {
  for (std::size_t d = 0; d < sample.axes.size(); ++d) {
    const auto as_far = [&](const Point& other) { return other.at[d] >= point.at[d]; };
    if (std::ranges::count_if(sample.points, as_far) == 1) return true;
  }
  return false;
}

/// A point without which the rest fit many times better.
std::optional<std::size_t> outlying_point(const Sample& sample, double error) {
  constexpr std::size_t kSuspects = 3;
  constexpr double kImprovement = 4;
  const std::size_t needed = kMinPoints + 2 * sample.axes.size();
  if (error < kSuspiciousError || sample.points.size() < needed || !sample.all_positive())
    return std::nullopt;

  const PowerLaw trend(sample);
  std::vector<std::size_t> suspects(sample.points.size());
  std::iota(suspects.begin(), suspects.end(), 0);
  std::ranges::stable_sort(suspects, std::greater{},
                           [&](std::size_t i) { return std::abs(trend.log_residual(sample.points[i])); });
  std::optional<std::size_t> outlier;
  double error_to_beat = error / kImprovement;
  for (const std::size_t suspect : std::span(suspects).first(kSuspects)) {
    if (at_the_frontier(sample, sample.points[suspect])) continue;
    const Sample rest = sample.without(std::array{suspect});
    const double error_without = fault_in(rest) ? error : held_out_error(tune_curves(rest, true), rest);
    if (error_without < error_to_beat) std::tie(outlier, error_to_beat) = std::pair(suspect, error_without);
  }
  return outlier;
}

/// Fills in `fixed_values`, and returns the other parameters.
std::vector<std::size_t> varying_parameters(const Measurements& measurements, Fitted& fitted) {
  std::vector<std::size_t> varying;
  for (std::size_t i = 0; i < measurements.parameters.size(); ++i) {
    const double first = measurements.runs.front().at[i];
    const bool fixed =
        std::ranges::all_of(measurements.runs, [&](const Measurement& run) { return run.at[i] == first; });
    fitted.fixed_values.push_back(fixed ? std::optional(first) : std::nullopt);
    if (fixed) {
      fitted.notes.push_back(fmt::format("{} is {} in every run", measurements.parameters[i], first));
    } else {
      varying.push_back(i);
    }
  }
  return varying;
}

}  // namespace

std::variant<Model, Refusal> fit(const Measurements& measurements, const FitOptions& options) {
  if (std::optional<Refusal> refusal = fault_in(measurements)) return *refusal;
  auto fitted = std::make_shared<Fitted>();
  fitted->parameters = measurements.parameters;
  const std::vector<std::size_t> varying = varying_parameters(measurements, *fitted);
  if (varying.size() > kMaxParameters) {
    return Refusal{fmt::format("{} parameters vary, where {} is the limit", varying.size(), kMaxParameters)};
  }
  Sample& sample = fitted->sample = sample_of(measurements, varying);
  if (std::optional<Refusal> refusal = fault_in(sample)) return *refusal;
  if (sample.outlying_runs > 0) {
    fitted->notes.push_back(fmt::format("outlying repeats left out: {}", sample.outlying_runs));
  }

  hold_contest(*fitted, options);
  if (!fitted->regressor) {
    return Refusal{options.method == Method::composed
                       ? "a composed model needs the compute, communication and io parts of every run"
                       : "that method needs positive measurements"};
  }
  if (const std::optional<std::size_t> outlier = outlying_point(sample, fitted->chosen.held_out_error)) {
    const Point& point = sample.points[*outlier];
    fitted->notes.push_back(fmt::format("outlier left out: {:.6g} at ({})", point.value,
                                        fmt::join(std::span(point.at).first(varying.size()), ", ")));
    sample = sample.without(std::array{*outlier});
    hold_contest(*fitted, options);
  }
  if (fitted->chosen.held_out_error > kWorstUsefulError) {
    return Refusal{fmt::format(
        "no model predicts held-out runs to within {:.0f}%; look for outliers or a missing parameter",
        100 * kWorstUsefulError)};
  }
  return Model(std::move(fitted));
}

}  // namespace skelcast::scaling
