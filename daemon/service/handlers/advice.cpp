// estimate and queue: how long a job will take, and when it will start.
#include "core/account.hpp"
#include "core/job/request_fields.hpp"
#include "daemon/service/documents.hpp"
#include "daemon/service/operations.hpp"

namespace skelcast::daemon::service {
namespace {

constexpr std::uint32_t kMostProcessors = 100'000'000;
constexpr std::size_t kLongestOptions = 16384;

void add_moment(Json& document, const std::string& name, const std::optional<Moment>& moment) {
  document["expected_" + name] = moment ? Json(unix_time(moment->expected)) : Json();
  document["earliest_" + name] = moment ? Json(unix_time(moment->early)) : Json();
  document["latest_" + name] = moment ? Json(unix_time(moment->late)) : Json();
}

Json seconds_or_null(std::optional<core::Seconds> time) { return time ? Json(time->count()) : Json(); }

Proposal proposal_in(const Request& request) {
  Proposal proposal{.script = std::string{request.attachment},
                    .name = request.required<std::string>("name"),
                    .work_dir = request.required<std::string>("work_dir"),
                    .context = {request.required<std::uint64_t>("context_high"),
                                request.required<std::uint64_t>("context_low")}};
  core::JobRequest& asked = proposal.request;
  core::for_each_asked_field(
      asked, [&]<class Value>(const char* name, Value& value) { value = request.required<Value>(name); });
  asked.time_limit = std::chrono::minutes{request.required<std::uint32_t>("limit_minutes")};
  asked.user = request.caller.user;
  asked.user_name = core::user_name(asked.user);
  const auto is_count = [](std::uint32_t count) { return count >= 1 && count <= kMostProcessors; };
  if (!is_count(asked.processors) || !is_count(asked.nodes) || !is_count(asked.cpus_per_task))
    throw rpc::Refusal(fmt::format("a job has from 1 to {} processors", kMostProcessors));
  if (request.arguments.dump().size() > kLongestOptions)
    throw rpc::Refusal(fmt::format("a job's options may have {} characters in all", kLongestOptions));
  return proposal;
}

Json queued_document(const QueuedJob& job) {
  const core::Seconds limit = job.request.time_limit;
  const bool has_progress = job.is_running && job.remaining;
  Json document{
      {"job", job.shown_id},
      {"id", core::raw(job.id)},
      {"name", job.name},
      {"user", job.request.user_name.empty() ? core::user_name(job.request.user) : job.request.user_name},
      {"account", job.request.account},
      {"partition", job.request.partitions},
      {"state", job.is_running ? "RUNNING" : "PENDING"},
      {"time_limit_seconds", limit > core::Seconds{0} ? Json(limit.count()) : Json()},
      {"elapsed_seconds", job.elapsed.count()},
      {"remaining_seconds", seconds_or_null(job.remaining)},
      {"progress", has_progress ? Json(job.done.value_or(
                                      job.elapsed / std::max(job.elapsed + *job.remaining, core::Seconds{1})))
                                : Json()},
      {"reason", text_or_null(job.reason)},
      {"warnings", job.warnings}};
  add_moment(document, "start", job.start);
  add_moment(document, "end", job.end);
  return document;
}

}  // namespace

Reply estimate_job(const Context& context, const Request& request) {
  const JobEstimate estimate = context.control.estimate(proposal_in(request));
  Json document =
      estimate.runtime
          ? document_of(*estimate.runtime)
          : Json{{"predicted_seconds", nullptr}, {"low_seconds", nullptr}, {"high_seconds", nullptr}};
  document["suggested_limit_seconds"] = seconds_or_null(estimate.suggested_limit);
  add_moment(document, "start", estimate.starts.front().start);
  document["reason"] = text_or_null(estimate.reason);
  document["warnings"] = estimate.warnings;
  document["predictions"] = document["partitions"] = document["other_sizes"] = Json::array();
  const ClassNames names(context.control.nodes());
  for (const core::Prediction& each : estimate.predictions)
    document["predictions"].push_back(document_of(each, names));
  for (const auto& [partition, start] : estimate.starts)
    add_moment(document["partitions"].emplace_back(Json{{"partition", partition}}), "start", start);
  for (const auto& [processors, runtime] : estimate.other_sizes)
    document["other_sizes"].emplace_back(document_of(runtime))["processors"] = processors;
  return {std::move(document)};
}

Reply list_queue(const Context& context, const Request& request) {
  Json jobs = Json::array();
  for (const QueuedJob& job : context.control.queue(request.scope())) jobs.push_back(queued_document(job));
  return {{{"jobs", std::move(jobs)}}};
}

}  // namespace skelcast::daemon::service
