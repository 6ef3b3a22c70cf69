// accuracy and report: predicted against actual, over the caller's own jobs or, for an administrator, all.
#include "estimator/accuracy.hpp"

#include <deque>
#include <set>

#include "core/account.hpp"
#include "daemon/service/documents.hpp"
#include "daemon/service/operations.hpp"

namespace skelcast::daemon::service {
namespace {

constexpr std::uint32_t kDefaultReportDays = 30;
constexpr std::uint32_t kMostReportDays = 36'500;
constexpr std::size_t kMostPlottedJobs = 2000;
constexpr std::size_t kMostJobsSearchedForActions = 10'000;
constexpr std::size_t kMostListedActions = 50;

std::uint32_t days_asked(const Request& request) {
  return std::min(request.given<std::uint32_t>("days").value_or(kDefaultReportDays), kMostReportDays);
}

skeleton_cache::OutcomeFilter period_asked(const Request& request) {
  return {.user = request.scope(), .ended_from = core::now() - std::chrono::days{days_asked(request)}};
}

Json accuracy_document(const estimator::AccuracyTally& tally, const Request& request) {
  Json sources = Json::array();
  for (const estimator::AccuracyRow& row : tally.rows()) {
    const auto figure = [&](std::optional<double> value) {
      return row.jobs > 0 && value ? Json(*value) : Json();
    };
    sources.push_back({{"source", row.source},
                       {"jobs", row.jobs},
                       {"accuracy", figure(row.accuracy)},
                       {"median_error", figure(row.median_error)},
                       {"coverage_90", figure(row.coverage_90)},
                       {"interval_coverage", figure(row.interval_coverage)}});
  }
  const std::optional<core::UserId> user = request.scope();
  return {{"user", user ? Json(core::user_name(*user)) : Json()},
          {"days", days_asked(request)},
          {"sources", std::move(sources)}};
}

Json point_document(const core::Outcome& outcome, const ClassNames& names) {
  const core::RuntimeDistribution& runtime = outcome.answer->runtime;
  Json point = document_of(runtime);
  point["job"] = core::raw(outcome.job);
  point["source"] = core::name_of(outcome.answer->source);
  point["class"] = names(outcome.node_class);
  point["elapsed_seconds"] = outcome.elapsed.count();
  // Uniform between 0 and 1 when the predictions are calibrated.
  point["quantile"] = runtime.probability_within(outcome.elapsed);
  return point;
}

/// How many jobs each kind of action reached, and the latest actions that shadow mode withheld.
Json changes_document(const std::vector<core::JobRecord>& records, core::Instant from) {
  std::map<core::ActionKind, std::map<bool, std::set<core::JobId>>> reached;
  std::deque<Json> withheld;
  for (const core::JobRecord& record : records) {
    for (const core::Action& action : record.actions) {
      if (action.time < from) continue;
      reached[action.kind][action.applied].insert(record.job);
      if (action.applied) continue;
      withheld.push_front(document_of(action));
      withheld.front()["job"] = core::raw(record.job);
      if (withheld.size() > kMostListedActions) withheld.pop_back();
    }
  }
  Json kinds = Json::array();
  for (auto& [kind, jobs] : reached) {
    kinds.push_back(
        {{"kind", core::name_of(kind)}, {"applied", jobs[true].size()}, {"withheld", jobs[false].size()}});
  }
  return {{"jobs_searched", records.size()}, {"kinds", std::move(kinds)}, {"withheld", withheld}};
}

Json promotions_document(const std::vector<core::JobRecord>& records, core::Instant from) {
  Json promotions = Json::array();
  for (const core::JobRecord& record : records) {
    if (!record.delay_caused || record.started < from) continue;
    const core::Prediction* predicted = core::prediction_on(record.predictions, record.ran_on);
    promotions.push_back(
        {{"job", core::raw(record.job)},
         {"started", unix_time(*record.started)},
         {"predicted_seconds", predicted != nullptr ? Json(predicted->runtime.median.count()) : Json()},
         {"elapsed_seconds", record.elapsed.value_or(core::Seconds{0}).count()},
         {"outcome", *record.delay_caused > core::Seconds{0} ? "overran" : "in time"},
         {"delay_seconds", record.delay_caused->count()}});
  }
  return promotions;
}

}  // namespace

Reply report_accuracy(const Context& context, const Request& request) {
  estimator::AccuracyTally tally;
  context.cache.for_each_outcome([&](const core::Outcome& outcome) { tally.add(outcome); },
                                 period_asked(request));
  return {accuracy_document(tally, request)};
}

Reply report_everything(const Context& context, const Request& request) {
  const skeleton_cache::OutcomeFilter period = period_asked(request);
  estimator::AccuracyTally tally;
  std::deque<core::Outcome> plotted;
  const auto take = [&](const core::Outcome& outcome) {
    tally.add(outcome);
    if (!outcome.answer || outcome.ending != core::Ending::completed) return;
    plotted.push_back(outcome);
    if (plotted.size() > kMostPlottedJobs) plotted.pop_front();
  };
  context.cache.for_each_outcome(take, period);

  const ClassNames names(context.control.nodes());
  Json document = accuracy_document(tally, request);
  document["generated"] = unix_time(core::now());
  document["points"] = Json::array();
  for (const core::Outcome& outcome : plotted) document["points"].push_back(point_document(outcome, names));
  const std::vector<core::JobRecord> records =
      context.cache.latest_jobs(period.user, kMostJobsSearchedForActions);
  document["changes"] = changes_document(records, period.ended_from);
  document["promotions"] = promotions_document(records, period.ended_from);
  document["nodes"] = list_nodes(context, request).document;
  document["status"] = report_status(context, request).document;
  return {std::move(document)};
}

}  // namespace skelcast::daemon::service
