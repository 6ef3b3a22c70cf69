// Turns runs into measurements for the scaling models, and caches the fits.
#include "estimator/history/scaled_runs.hpp"

#include <algorithm>
#include <bit>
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
  const bool differ_in_numbers = job.input_shape.known() && past.input_shape == job.input_shape;
  return run.ending == core::Ending::completed && past.work.series == job.work.series &&
         (past.work.inputs == job.work.inputs || differ_in_numbers) && past.gres == job.gres &&
         std::ranges::equal(past.parameters, job.parameters, {}, &core::Parameter::name,
                            &core::Parameter::name);
}

/// The positions of the inputs' measures that are not the job's in every run.
std::vector<std::size_t> varied_measures(std::span<const OwnRun> runs, const core::JobFeatures& job) {
  std::vector<std::size_t> varied;
  for (std::size_t index = 0; index < job.input_measures.size(); ++index) {
    const auto differs = [&](const OwnRun& run) {
      const std::vector<double>& past = run.features.input_measures;
      return index < past.size() && past[index] != job.input_measures[index];
    };
    if (std::ranges::any_of(runs, differs)) varied.push_back(index);
  }
  return varied;
}

/// The numbers on the launch lines, the job's processors unless the launcher names its own rank count, and
/// the measures.
std::vector<core::Parameter> size_of(const core::JobFeatures& job, std::span<const std::size_t> measures) {
  std::vector<core::Parameter> size = job.parameters;
  if (std::ranges::find(size, "ranks", &core::Parameter::name) == size.end()) {
    size.push_back({"processors", static_cast<double>(job.processors)});
  }
  for (const std::size_t index : measures)
    size.push_back({"input" + std::to_string(index + 1), job.input_measures[index]});
  return size;
}

std::vector<double> coordinates_of(const core::JobFeatures& job, std::span<const std::size_t> measures) {
  std::vector<double> coordinates;
  for (const core::Parameter& parameter : size_of(job, measures)) coordinates.push_back(parameter.value);
  return coordinates;
}

std::optional<scaling::Model> fit_series(std::span<const OwnRun> runs, const core::JobFeatures& job,
                                         std::span<const std::size_t> measures) {
  if (size_of(job, measures).size() > scaling::kMaxParameters) return std::nullopt;
  scaling::Measurements measurements;
  for (const core::Parameter& parameter : size_of(job, measures))
    measurements.parameters.push_back(parameter.name);
  for (auto newest = runs.rbegin(); newest != runs.rend(); ++newest) {
    const OwnRun& run = *newest;
    // A run of the very same inputs may be from before they were measured.
    core::JobFeatures past = run.features;
    if (past.input_measures.size() != job.input_measures.size()) past.input_measures = job.input_measures;
    measurements.runs.push_back(
        {coordinates_of(past, measures), std::max(run.elapsed.count(), kHalfSecond), run.parts});
    if (measurements.runs.size() == kMaxFittedRuns) break;
  }
  if (measurements.runs.size() < scaling::kMinPoints) return std::nullopt;
  const auto fitted = scaling::fit(measurements, {.quick = true});
  const auto* model = std::get_if<scaling::Model>(&fitted);
  if (model == nullptr || model->chosen().held_out_error > kLargestHeldOutError) return std::nullopt;
  return *model;
}

core::RuntimeDistribution distribution_around(const scaling::Estimate& estimate) {
  constexpr double kDeviationsTo95 = 1.6448536269514722;
  const double centre = log_time(core::Seconds{estimate.predicted});
  const auto sigma_to = [&](double bound) {
    const double sigma = std::abs(log_time(core::Seconds{bound}) - centre) / kDeviationsTo95;
    return std::max(sigma, kSmallestScaledSigma);
  };
  return {time_of_log(centre), sigma_to(estimate.low), sigma_to(estimate.high)};
}

}  // namespace

std::optional<OwnPrediction> ScaledRuns::predict(std::span<const OwnRun> runs, const core::JobFeatures& job,
                                                 const ClassChange& change) const {
  if (!job.work.series.known()) return std::nullopt;
  const auto latest = std::find_if(runs.rbegin(), runs.rend(),
                                   [&](const OwnRun& run) { return measures_series_of(run, job); });
  if (latest == runs.rend()) return std::nullopt;

  // Runs on other classes count as far as their ratios are known, and as they are if no ratio is.
  std::vector<OwnRun> carried;
  Ratio weakest;
  for (const bool needs_ratio : {true, false}) {
    for (const OwnRun& run : runs) {
      if (!measures_series_of(run, job)) continue;
      const Ratio ratio = change.from(run);
      if (needs_ratio ? ratio.source > RatioSource::probes : run.node_class != latest->node_class) continue;
      carried.emplace_back(run).elapsed *= ratio.value;
      if (ratio.source != RatioSource::same_class) carried.back().parts.reset();
      if (ratio.source > weakest.source) weakest = ratio;
    }
    if (carried.size() >= scaling::kMinPoints) break;
    carried.clear();
    weakest = {};
  }
  const std::vector<std::size_t> measures = varied_measures(carried, job);
  const std::optional<scaling::Model> model = model_for(carried, job, measures);
  if (!model) return std::nullopt;

  const auto predicted = model->predict(coordinates_of(job, measures));
  const auto* estimate = std::get_if<scaling::Estimate>(&predicted);
  if (estimate == nullptr) return std::nullopt;
  core::Prediction prediction{core::Source::model, change.to(), distribution_around(*estimate),
                              "scaled from other sizes: " + model->text()};
  weakest.qualify(prediction);
  return OwnPrediction{std::move(prediction), weakest.source == RatioSource::same_class, weakest.source};
}

std::optional<scaling::Model> ScaledRuns::model_for(std::span<const OwnRun> runs,
                                                    const core::JobFeatures& job,
                                                    std::span<const std::size_t> measures) const {
  core::Digest evidence = job.work.series;
  for (const std::size_t index : measures) evidence = evidence.with(index);
  for (const OwnRun& run : runs)
    evidence = evidence.with(run.features.work.case_key)
                   .with(run.features.work.inputs)
                   .with(run.features.processors)
                   .with(std::bit_cast<std::uint64_t>(run.elapsed.count()));
  if (const auto cached = std::ranges::find(cache_, evidence, &CachedModel::evidence); cached != cache_.end())
    return cached->model;
  if (cache_.size() == kMaxCachedModels) cache_.erase(cache_.begin());
  cache_.push_back({evidence, fit_series(runs, job, measures)});
  return cache_.back().model;
}

}  // namespace skelcast::estimator::history
