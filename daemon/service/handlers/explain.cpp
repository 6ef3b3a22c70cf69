// explain: a job's record, for its owner or an administrator.
#include <thread>

#include "core/account.hpp"
#include "core/job/label.hpp"
#include "daemon/service/documents.hpp"
#include "daemon/service/operations.hpp"

namespace skelcast::daemon::service {
namespace {

constexpr core::Seconds kLongestWaitForAPass{12};

constexpr std::size_t kMostJobsSearched = 10'000;

/// The record of an array's or a heterogeneous job's own id says whose jobs to search.
std::optional<core::JobRecord> find_record(const Context& context, const Caller& caller,
                                           const std::string& label) {
  const std::optional<core::JobId> id = core::leading_id(label);
  std::optional<core::JobRecord> leading = id ? context.cache.find_job(*id) : std::nullopt;
  if (!leading || !caller.may_act_for(leading->features.user)) return std::nullopt;
  if (label == std::to_string(core::raw(leading->job))) return leading;
  std::vector<core::JobRecord> own = context.cache.latest_jobs(leading->features.user, kMostJobsSearched);
  auto found = std::ranges::find(own, label, &core::JobRecord::label);
  if (found != own.end()) return std::move(*found);
  return core::is_named_by(leading->label, label) ? leading : std::nullopt;
}

/// A job submitted a moment ago has no record until a pass has begun and ended since.
std::optional<core::JobRecord> await_job_record(const Context& context, const Caller& caller,
                                                const std::string& label) {
  const Health before = context.control.health();
  const core::Seconds two_passes = 2 * before.configuration.settings.interval + core::Seconds{1};
  const auto deadline = std::chrono::steady_clock::now() + std::min(two_passes, kLongestWaitForAPass);
  while (true) {
    const bool last_look =
        context.control.health().passes >= before.passes + 2 || std::chrono::steady_clock::now() >= deadline;
    auto record = find_record(context, caller, label);
    if (record || last_look) return record;
    std::this_thread::sleep_for(std::chrono::milliseconds(100));
  }
}

Json documents_of(const std::vector<core::Prediction>& predictions, const ClassNames& names) {
  Json documents = Json::array();
  for (const core::Prediction& prediction : predictions) documents.push_back(document_of(prediction, names));
  return documents;
}

}  // namespace

Reply explain_job(const Context& context, const Request& request) {
  const auto job = request.required<std::string>("job");
  const std::optional<core::JobRecord> record = await_job_record(context, request.caller, job);
  if (!record) {
    throw rpc::Refusal(fmt::format(
        "there is no record of job {}: it is unknown, another user's, outside Skelcast's scope, or forgotten",
        job));
  }
  const ClassNames names(context.control.nodes());
  Json actions = Json::array();
  for (const core::Action& action : record->actions) actions.push_back(document_of(action));
  const double limit = record->features.time_limit.count();
  const auto penalties = context.control.health().penalties;
  const auto penalty = penalties.find(record->features.user);
  return {{{"job", core::raw(record->job)},
           {"shown_as", record->shown_id()},
           {"penalty", penalty != penalties.end() ? Json(describe_penalty(penalty->second)) : Json()},
           {"user", core::user_name(record->features.user)},
           {"programs", record->programs},
           {"processors", record->features.processors},
           {"time_limit_seconds", limit > 0 ? Json(limit) : Json()},
           {"predictions", documents_of(record->predictions, names)},
           {"evidence", documents_of(record->evidence, names)},
           {"remark", text_or_null(record->remark)},
           {"placement", names(record->placement)},
           {"actions", std::move(actions)},
           {"ran_on", names(record->ran_on)},
           {"elapsed_seconds", record->elapsed ? Json(record->elapsed->count()) : Json()}}};
}

}  // namespace skelcast::daemon::service
