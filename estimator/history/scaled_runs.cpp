// Turns runs into measurements for the scaling models, and caches the fits.
#include "estimator/history/scaled_runs.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "estimator/history/log_time.hpp"

namespace skelcast::estimator::history {
namespace {

constexpr std::size_t kMaxCachedModels = 16;
constexpr std::size_t kMaxFittedRuns = 64;
constexpr double kLargestHeldOutError = 0.25;
/// A scaled time is never as sure as a repeat, however well the curve fits.
constexpr double kSmallestScaledSigma = 0.1;

bool measures_series_of(const OwnRun& run, const core::JobFeatures& job) {
  const core::JobFeatures& past = run.features;
  return run.ending == core::Ending::completed && past.work.series == job.work.series &&
         past.work.inputs == job.work.inputs && past.gres == job.gres &&
         std::ranges::equal(past.parameters, job.parameters, {}, &core::Parameter::name,
                            &core::Parameter::name);
}

/// The numbers on the launch lines, and the job's processors unless the launcher names its own rank count.
std::vector<core::Parameter> size_of(const core::JobFeatures& job) {
  std::vector<core::Parameter> size = job.parameters;
  if (std::ranges::find(size, "ranks", &core::Parameter::name) == size.end()) {
    size.push_back({"processors", static_cast<double>(job.processors)});
  }
  return size;
}

std::vector<double> coordinates_of(const core::JobFeatures& job) {
  std::vector<double> coordinates;
  for (const core::Parameter& parameter : size_of(job)) coordinates.push_back(parameter.value);
  return coordinates;
}

std::optional<scaling::Model> fit_series(std::span<const OwnRun> runs, const core::JobFeatures& job,
                                         std::optional<core::NodeClassId> node_class) {
  scaling::Measurements measurements;
  for (const core::Parameter& parameter : size_of(job)) measurements.parameters.push_back(parameter.name);
  for (auto newest = runs.rbegin(); newest != runs.rend(); ++newest) {
    const OwnRun& run = *newest;
    if (run.node_class != node_class || !measures_series_of(run, job)) continue;
    measurements.runs.push_back(
        {coordinates_of(run.features), std::max(run.elapsed.count(), kHalfSecond), run.parts});
    if (measurements.runs.size() == kMaxFittedRuns) break;
  }
  if (measurements.runs.size() < scaling::kMinPoints) return std::nullopt;
  const auto fitted = scaling::fit(measurements, {.quick = true});
  const auto* model = std::get_if<scaling::Model>(&fitted);
  if (model == nullptr || model->chosen().held_out_error > kLargestHeldOutError) return std::nullopt;
  return *model;
}

core::RuntimeDistribution distribution_around(const scaling::Estimate& estimate, double extra_sigma) {
  constexpr double kDeviationsTo95 = 1.6448536269514722;
  const double centre = log_time(core::Seconds{estimate.predicted});
  const auto sigma_to = [&](double bound) {
    const double sigma = std::abs(log_time(core::Seconds{bound}) - centre) / kDeviationsTo95;
    return std::hypot(std::max(sigma, kSmallestScaledSigma), extra_sigma);
  };
  return {time_of_log(centre), sigma_to(estimate.low), sigma_to(estimate.high)};
}

}  // namespace

void ScaledRuns::invalidate(const core::Digest& series) {
  std::erase_if(cache_, [&](const CachedModel& cached) { return cached.series == series; });
}

std::optional<OwnPrediction> ScaledRuns::predict(std::span<const OwnRun> runs, const core::JobFeatures& job,
                                                 std::optional<core::NodeClassId> node_class) const {
  if (!job.work.series.known()) return std::nullopt;
  const auto latest = std::find_if(runs.rbegin(), runs.rend(),
                                   [&](const OwnRun& run) { return measures_series_of(run, job); });
  if (latest == runs.rend()) return std::nullopt;

  std::optional<scaling::Model> model = model_for(runs, job, node_class);
  const bool on_class = model || !node_class;
  if (!model) model = model_for(runs, job, latest->node_class);
  if (!model) return std::nullopt;

  const auto predicted = model->predict(coordinates_of(job));
  const auto* estimate = std::get_if<scaling::Estimate>(&predicted);
  if (estimate == nullptr) return std::nullopt;
  return OwnPrediction{
      {core::Source::model, node_class, distribution_around(*estimate, on_class ? 0 : kSigmaOtherClass),
       fmt::format("scaled from other sizes{}: {}", on_class ? "" : " on other nodes", model->text())},
      on_class};
}

std::optional<scaling::Model> ScaledRuns::model_for(std::span<const OwnRun> runs,
                                                    const core::JobFeatures& job,
                                                    std::optional<core::NodeClassId> node_class) const {
  for (const CachedModel& cached : cache_) {
    if (cached.series == job.work.series && cached.inputs == job.work.inputs.with(job.gres) &&
        cached.node_class == node_class) {
      return cached.model;
    }
  }
  if (cache_.size() == kMaxCachedModels) cache_.erase(cache_.begin());
  cache_.push_back(
      {job.work.series, job.work.inputs.with(job.gres), node_class, fit_series(runs, job, node_class)});
  return cache_.back().model;
}

}  // namespace skelcast::estimator::history
