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

bool is_probe(const core::Prediction& prediction) { return prediction.source == core::Source::probe; }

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

core::OrAbstention<UserEstimator::Recalled> UserEstimator::recall(const core::JobFeatures& job,
                                                                  const history::ClassChange& change) const {
  const auto recalled = [&](Step step, history::OwnPrediction own, const history::Calibration& record) {
    own.prediction = calibrated(std::move(own.prediction), record, change.to());
    return Recalled{std::move(own), step};
  };
  if (auto own = own_runs_.predict(job, change)) return recalled(Step::repeats, *own, own_runs_record_);
  if (auto scaled = scaled_runs_.predict(own_runs_.runs(), job, change))
    return recalled(Step::other_sizes, *scaled, model_record_);
  if (auto siblings = history::predict_from_siblings(own_runs_.runs(), job, change))
    return recalled(Step::guess, *siblings, similar_jobs_record_);

  auto similar = similar_jobs_.predict(job);
  auto* guess = std::get_if<core::Prediction>(&similar);
  if (guess == nullptr) return std::get<core::Abstention>(similar);
  const history::Ratio typical = change.from_typical();
  guess->runtime.median *= typical.value;
  typical.qualify(*guess);
  return recalled(Step::guess, {*guess, false, typical.source}, similar_jobs_record_);
}

Estimate UserEstimator::estimate(const core::JobFeatures& job, std::optional<core::NodeClassId> node_class,
                                 std::span<const core::Prediction> evidence,
                                 const ClassRatios* ratios) const {
  Estimate result;
  for (const core::Prediction& prediction : evidence) {
    if (!speaks_for(prediction, node_class)) continue;
    result.sources.push_back(
        calibrated(prediction, is_probe(prediction) ? probe_record_ : model_record_, node_class));
    if (job.work.case_key.known() && !job.work.checked)
      history::widen(result.sources.back(), history::kSigmaUncheckedInputs, ", inputs not checked");
  }

  std::vector<core::Prediction> counting = result.sources;
  bool has_borrowed_ratio = false;
  const auto from_history = recall(job, {own_runs_.runs(), job, node_class, ratios});
  if (const auto* recalled = std::get_if<Recalled>(&from_history)) {
    const auto& [own, step] = *recalled;
    const bool is_probed = std::ranges::any_of(counting, is_probe);
    if (is_probed && step == Step::repeats && overrules(own, counting.front())) counting.clear();
    if (counting.empty() || (step != Step::guess && (own.direct || !is_probed))) {
      counting.push_back(own.prediction);
      has_borrowed_ratio =
          own.ratio == history::RatioSource::probes || own.ratio == history::RatioSource::slowest_class;
    }
    // It is still reported, and scored, where better evidence keeps it out of the answer.
    result.sources.push_back(own.prediction);
  } else if (counting.empty()) {
    result.answer = std::get<core::Abstention>(from_history);
    return result;
  }

  core::Prediction answer = combine(counting);
  // Which of two sources weighs more can turn on a second of rounding, so that does not decide the name.
  if (has_borrowed_ratio || std::ranges::any_of(counting, is_probe)) answer.source = core::Source::probe;
  result.answer =
      with_rounding(counting.size() > 1 ? calibrated(answer, combination_record_, node_class) : answer);
  return result;
}

}  // namespace skelcast::estimator
