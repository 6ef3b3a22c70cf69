// jobs: the caller's ended jobs, with their limits, their predictions, and where their time went.
#include <algorithm>
#include <array>
#include <unordered_map>

#include "core/account.hpp"
#include "core/job/label.hpp"
#include "daemon/service/documents.hpp"
#include "daemon/service/operations.hpp"
#include "estimator/slow_run.hpp"

namespace skelcast::daemon::service {
namespace {

constexpr std::size_t kMostJobs = 10'000;
constexpr std::size_t kMostRunsCompared = 16;

struct EndedJob {
  const core::JobRecord* record = nullptr;
  core::Outcome outcome;
  std::string remark;
};

std::string_view state_of(const core::Outcome& outcome) {
  constexpr std::array kStates{"COMPLETED", "FAILED", "TIMEOUT", "CANCELLED"};
  return kStates.at(core::raw(outcome.ending));
}

Json shares_document(std::span<const EndedJob> tasks) {
  core::TimeParts sums;
  core::Seconds elapsed{0};
  for (const EndedJob& task : tasks) {
    const std::optional<core::TimeParts>& parts = task.outcome.parts;
    if (!parts) continue;
    sums = {sums.compute + parts->compute, sums.communication + parts->communication, sums.io + parts->io};
    elapsed += task.outcome.elapsed;
  }
  const core::Seconds busy = sums.compute + sums.communication + sums.io;
  const core::Seconds whole = std::max(elapsed, busy);
  if (busy <= core::Seconds{0}) return nullptr;
  return {{"computing", sums.compute / whole},
          {"communication", sums.communication / whole},
          {"io", sums.io / whole},
          {"waiting", 1 - busy / whole}};
}

/// An array is shown by its middle task, and by the worst way in which any ended.
Json row_of(const std::string& id, std::vector<EndedJob> tasks, const ClassNames& names) {
  std::ranges::sort(tasks, {}, [](const EndedJob& task) { return task.outcome.elapsed; });
  const auto& [record, middle, remark] = tasks[tasks.size() / 2];
  const auto by = [&](auto field) { return std::ranges::max(tasks, {}, field).outcome; };
  const double limit = middle.features.time_limit.count();
  return {{"job", id},
          {"user", core::user_name(middle.features.user)},
          {"programs", record->programs},
          {"tasks", tasks.size()},
          {"state", state_of(by([](const EndedJob& task) { return task.outcome.ending; }))},
          {"end", unix_time(by([](const EndedJob& task) { return task.outcome.ended; }).ended)},
          {"class", names(middle.node_class)},
          {"time_limit_seconds", limit > 0 ? Json(limit) : Json()},
          {"predicted_seconds", middle.answer ? Json(middle.answer->runtime.median.count()) : Json()},
          {"elapsed_seconds", middle.elapsed.count()},
          {"shortest_seconds", tasks.front().outcome.elapsed.count()},
          {"longest_seconds", tasks.back().outcome.elapsed.count()},
          {"shares", shares_document(tasks)},
          {"remark", text_or_null(remark)}};
}

}  // namespace

Reply list_ended_jobs(const Context& context, const Request& request) {
  const std::optional<core::UserId> user = request.scope();
  const core::Instant from = core::instant_at(request.required<std::int64_t>("from"));
  const core::Instant until = core::instant_at(request.required<std::int64_t>("until"));
  const auto ids = request.given<std::vector<std::string>>("jobs").value_or(std::vector<std::string>{});
  const auto states = request.given<std::vector<std::string>>("states").value_or(std::vector<std::string>{});
  if (ids.size() > 1000) throw rpc::Refusal("at most 1000 jobs may be named");

  const std::vector<core::JobRecord> records = context.cache.latest_jobs(user, kMostJobs);
  std::unordered_map<core::JobId, const core::JobRecord*> wanted;
  for (const core::JobRecord& record : records) {
    const std::string shown = record.shown_id();
    if (ids.empty() || std::ranges::any_of(ids, [&](const auto& id) { return core::is_named_by(shown, id); }))
      wanted[record.job] = &record;
  }

  // Rows are in the order of their ids. A task that was asked for by name has its own.
  std::map<std::pair<core::JobId, std::string>, std::vector<EndedJob>> rows;
  std::unordered_map<core::Digest, std::vector<core::Outcome>> runs_by_case;
  const auto take = [&](const core::Outcome& outcome) {
    const auto found = wanted.find(outcome.job);
    std::vector<core::Outcome>& earlier = runs_by_case[outcome.features.work.case_key];
    if (found != wanted.end() && found->second->features.submitted == outcome.features.submitted &&
        outcome.ended >= from && outcome.ended <= until &&
        (states.empty() || std::ranges::count(states, state_of(outcome)) > 0)) {
      std::string id = found->second->shown_id();
      if (std::ranges::count(ids, id) == 0) id = id.substr(0, id.find('_'));
      rows[{core::leading_id(id).value_or(outcome.job), id}].push_back(
          {found->second, outcome, estimator::why_slower(outcome, earlier)});
    }
    if (!outcome.features.work.case_key.known() || outcome.ending != core::Ending::completed) return;
    if (earlier.size() == kMostRunsCompared) earlier.erase(earlier.begin());
    earlier.push_back({.features = outcome.features,
                       .node_class = outcome.node_class,
                       .elapsed = outcome.elapsed,
                       .parts = outcome.parts});
  };
  core::Instant oldest = until;
  for (const core::JobRecord& record : records) oldest = std::min(oldest, record.features.submitted);
  context.cache.for_each_outcome(take, {user, oldest});

  const ClassNames names(context.control.nodes());
  Json jobs = Json::array();
  for (auto& [id, tasks] : rows) jobs.push_back(row_of(id.second, std::move(tasks), names));
  return {{{"jobs", std::move(jobs)}}};
}

}  // namespace skelcast::daemon::service
