// Gathers each source's word on a job, calibrates it, and decides which of them make the answer.
#include "estimator/user_estimator.hpp"

#include <algorithm>

#include "estimator/combination.hpp"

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

}  // namespace

void UserEstimator::observe(const core::Outcome& outcome) {
  score_predictions(outcome);
  if (outcome.features.work.program_key().known()) own_runs_.add(outcome);
  scaled_runs_.invalidate(outcome.features.work.series);
  similar_jobs_.add(outcome);
}

void UserEstimator::score_predictions(const core::Outcome& outcome) {
  for (const core::Prediction& prediction : outcome.predictions) {
    if (!is_usable(prediction.runtime)) continue;
    if (prediction.source == core::Source::probe) {
      probe_record_.learn(prediction.runtime, outcome);
    } else if (prediction.source == core::Source::model) {
      model_record_.learn(prediction.runtime, outcome);
    } else if (own_runs_.predict(outcome.features, outcome.node_class)) {
      own_runs_record_.learn(prediction.runtime, outcome);
    } else {
      similar_jobs_record_.learn(prediction.runtime, outcome);
    }
  }
  if (!outcome.answer || !is_usable(outcome.answer->runtime)) return;
  const auto is_answer = [&](const core::Prediction& source) {
    return source.runtime == outcome.answer->runtime;
  };
  if (std::ranges::none_of(outcome.predictions, is_answer))
    combination_record_.learn(outcome.answer->runtime, outcome);
}

Estimate UserEstimator::estimate(const core::JobFeatures& job, std::optional<core::NodeClassId> node_class,
                                 std::span<const core::Prediction> evidence) const {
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
  std::optional<history::OwnPrediction> own = own_runs_.predict(job, node_class);
  if (!own) own = scaled_runs_.predict(own_runs_.runs(), job, node_class);
  if (own) {
    const bool scaled = own->prediction.source == core::Source::model;
    sources.push_back(
        calibrated(std::move(own->prediction), scaled ? model_record_ : own_runs_record_, node_class));
    if (own->direct || !probed) ++counted;
  } else if (auto similar = similar_jobs_.predict(job, own_runs_.has_run_program_of(job));
             auto* guess = std::get_if<core::Prediction>(&similar)) {
    sources.push_back(calibrated(std::move(*guess), similar_jobs_record_, node_class));
    counted = std::max<std::size_t>(counted, 1);
  } else if (sources.empty()) {
    result.answer = std::move(similar);
    return result;
  }

  core::Prediction answer = combine(std::span(sources).first(counted));
  result.answer =
      counted > 1 ? calibrated(std::move(answer), combination_record_, node_class) : std::move(answer);
  return result;
}

}  // namespace skelcast::estimator
