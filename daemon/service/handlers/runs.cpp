// runs: the jobs that really ran and what was predicted of them, for the CLI to replay with and without
// Skelcast.
#include <algorithm>

#include "daemon/service/operations.hpp"

namespace skelcast::daemon::service {
namespace {

constexpr std::size_t kMostRunsReplayed = 20'000;

Json triple_of(const core::Prediction* prediction) {
  if (prediction == nullptr) return nullptr;
  return {prediction->runtime.median.count(), prediction->runtime.sigma_below,
          prediction->runtime.sigma_above};
}

Json run_document(const core::JobRecord& job, const std::vector<core::NodeClass>& classes) {
  Json by_class = Json::array();
  for (const core::NodeClass& each : classes) {
    const auto found = std::ranges::find(job.predictions, each.id, &core::Prediction::node_class);
    by_class.push_back(triple_of(found != job.predictions.end() ? &*found : nullptr));
  }
  const auto ran_on = std::ranges::find(classes, job.ran_on, &core::NodeClass::id);
  const auto is_narrowing = [](const core::Action& action) {
    return action.kind == core::ActionKind::placement || action.kind == core::ActionKind::promotion;
  };
  return {{"user", core::raw(job.features.user)},
          {"account", job.account},
          {"eligible", core::unix_time(*job.eligible)},
          {"started", core::unix_time(*job.started)},
          {"elapsed", job.elapsed->count()},
          {"limit", job.features.time_limit.count()},
          {"processors", job.held_processors},
          {"class", ran_on != classes.end() ? Json(ran_on - classes.begin()) : Json()},
          {"predicted", triple_of(core::prediction_on(job.predictions, job.ran_on))},
          {"by_class", std::move(by_class)},
          {"narrowed", std::ranges::any_of(job.actions, is_narrowing)}};
}

}  // namespace

Reply list_runs(const Context& context, const Request& request) {
  const core::Instant from = core::instant_at(request.required<std::int64_t>("from"));
  const NodeReport nodes = context.control.nodes();
  Json runs = Json::array();
  for (const core::JobRecord& job : context.cache.latest_jobs(std::nullopt, kMostRunsReplayed)) {
    if (job.elapsed && job.started && job.eligible >= from) runs.push_back(run_document(job, nodes.classes));
  }
  return {{{"processors", nodes.processors},
           {"class_processors", nodes.class_processors},
           {"runs", std::move(runs)}}};
}

}  // namespace skelcast::daemon::service
