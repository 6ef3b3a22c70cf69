// Gathers each source's word on a job, calibrates it, and decides which of them make the answer.
#include "estimator/user_estimator.hpp"

#include <algorithm>
#include <cmath>

#include "estimator/combination.hpp"
#include "estimator/history/log_time.hpp"
#include "estimator/history/siblings.hpp"

namespace skelcast::estimator {
namespace {

core::Prediction calibrated(core::Prediction prediction, const history::Calibration& record,
                            std::optional<core::NodeClassId> node_class) {
  prediction.runtime = record.apply(prediction.runtime);
  prediction.node_class = node_class;
  return prediction;
}

bool speaks_for(const core::Prediction& prediction, std::optional<core::NodeClassId> node_class) {
  return is_usable(prediction.runtime) && (!prediction.node_class || prediction.node_class == node_class);
}

/// Real runs on a class outweigh its probe. One of the work itself must miss by more than two runs differ.
bool overrules(const history::OwnPrediction& own, const core::Prediction& probe) {
  const auto [shorter, longer] = std::minmax(own.prediction.runtime.median, probe.runtime.median);
  return own.ratio == history::RatioSource::real_runs ||
         (own.direct && longer > 1.15 * shorter + core::Seconds{2});
}

/// Slurm rounds a job's start and its end to seconds, so equal runs are reported a second apart.
core::Prediction with_rounding(core::Prediction prediction) {
  constexpr double kJustUnderDeviationsTo95 = 1.64;
  core::RuntimeDistribution& runtime = prediction.runtime;
  const double median = std::max(runtime.median.count(), history::kHalfSecond);
  const double below = std::max(std::round(median) - 1, history::kHalfSecond);
  runtime.sigma_below = std::max(runtime.sigma_below, std::log(median / below) / kJustUnderDeviationsTo95);
  runtime.sigma_above =
      std::max(runtime.sigma_above, std::log((std::round(median) + 1) / median) / kJustUnderDeviationsTo95);
  return prediction;
}

}  // namespace

void UserEstimator::observe(const core::Outcome& outcome) {
  score_predictions(outcome);
  if (outcome.features.work.program_key().known()) own_runs_.add(outcome);
  similar_jobs_.add(outcome);
}

void UserEstimator::score_predictions(const core::Outcome& outcome) {
  for (const core::Prediction& prediction : outcome.predictions) {
    if (!is_usable(prediction.runtime)) continue;
    if (prediction.source == core::Source::probe) {
      probe_record_.learn(prediction.runtime, outcome);
    } else if (prediction.source == core::Source::model) {
      model_record_.learn(prediction.runtime, outcome);
    } else if (own_runs_.predict(outcome.features,
                                 {own_runs_.runs(), outcome.features, outcome.node_class, nullptr})) {
      own_runs_record_.learn(prediction.runtime, outcome);
    } else {
      similar_jobs_record_.learn(prediction.runtime, outcome);
    }
  }
  if (!outcome.answer || !is_usable(outcome.answer->runtime)) return;
  const auto is_answer = [&](const core::Prediction& source) {
    return source.runtime.median == outcome.answer->runtime.median;
  };
  if (std::ranges::none_of(outcome.predictions, is_answer))
    combination_record_.learn(outcome.answer->runtime, outcome);
}

Estimate UserEstimator::estimate(const core::JobFeatures& job, std::optional<core::NodeClassId> node_class,
                                 std::span<const core::Prediction> evidence,
                                 const ClassRatios* ratios) const {
  Estimate result;
  std::vector<core::Prediction>& sources = result.sources;
  bool probed = false;
  for (const core::Prediction& prediction : evidence) {
    if (!speaks_for(prediction, node_class)) continue;
    const bool is_probe = prediction.source == core::Source::probe;
    probed = probed || is_probe;
    sources.push_back(calibrated(prediction, is_probe ? probe_record_ : model_record_, node_class));
    if (job.work.case_key.known() && !job.work.checked)
      history::widen(sources.back(), history::kSigmaUncheckedInputs, ", inputs not checked");
  }

  // Indirect history is still reported, and scored, where better evidence keeps it out of the answer.
  std::size_t counted = sources.size();
  std::size_t overruled = 0;
  const history::ClassChange change{own_runs_.runs(), job, node_class, ratios};
  std::optional<history::OwnPrediction> own = own_runs_.predict(job, change);
  const bool has_run = own.has_value();
  if (!own) own = scaled_runs_.predict(own_runs_.runs(), job, change);
  const bool is_guess = !own;
  if (!own) own = history::predict_from_siblings(own_runs_.runs(), job, change);
  history::RatioSource ratio = own ? own->ratio : history::RatioSource::same_class;
  if (own) {
    if (probed && has_run && overrules(*own, sources.front())) overruled = counted;
    const bool scaled = own->prediction.source == core::Source::model;
    sources.push_back(calibrated(std::move(own->prediction),
                                 scaled     ? model_record_
                                 : is_guess ? similar_jobs_record_
                                            : own_runs_record_,
                                 node_class));
    if (is_guess ? counted == 0 : own->direct || !probed || overruled > 0) ++counted;
  } else if (auto similar = similar_jobs_.predict(job);
             auto* guess = std::get_if<core::Prediction>(&similar)) {
    const history::Ratio typical = change.from_typical();
    guess->runtime.median *= typical.value;
    typical.qualify(*guess);
    ratio = typical.source;
    sources.push_back(calibrated(std::move(*guess), similar_jobs_record_, node_class));
    counted = std::max<std::size_t>(counted, 1);
  } else if (sources.empty()) {
    result.answer = std::move(similar);
    return result;
  }

  const std::span counting = std::span(sources).first(counted).subspan(overruled);
  core::Prediction answer = combine(counting);
  if (ratio == history::RatioSource::probes && counted == sources.size()) answer.source = core::Source::probe;
  result.answer =
      with_rounding(counting.size() > 1 ? calibrated(answer, combination_record_, node_class) : answer);
  return result;
}

}  // namespace skelcast::estimator
