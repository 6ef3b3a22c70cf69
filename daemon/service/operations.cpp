#include "daemon/service/operations.hpp"

#include <spdlog/spdlog.h>

#include <algorithm>
#include <array>

namespace skelcast::daemon::service {
namespace {

constexpr std::size_t kMaxArgumentBytes = 1 << 20;
constexpr int kMaxArgumentDepth = 4;

enum Trait : unsigned {
  kOpen = 0,
  kAdministratorsOnly = 1,
  kCostly = 2,
  kStartsAWorker = 4,
  /// It changes something, so the log records who asked.
  kAudited = 8,
};

struct Operation {
  std::string_view name;
  Reply (*handler)(const Context&, const Request&);
  unsigned traits;
};

constexpr auto kOperations = std::to_array<Operation>({
    {"explain", explain_job, kOpen},
    // Its worker takes no turn, so that one user's hung mount holds up no other's estimate.
    {"estimate", estimate_job, kOpen},
    {"queue", list_queue, kOpen},
    {"jobs", list_ended_jobs, kCostly},
    {"cache.list", list_skeletons, kOpen},
    {"cache.show", show_skeleton, kOpen},
    {"cache.export", export_skeleton, kOpen},
    {"cache.add", add_skeleton, kStartsAWorker | kAudited},
    {"cache.remove", remove_skeleton, kAudited},
    {"cache.share", share_skeleton, kAdministratorsOnly | kAudited},
    {"cache.gc", collect_garbage, kAdministratorsOnly | kCostly | kAudited},
    {"cache.verify", verify_cache, kAdministratorsOnly | kCostly | kAudited},
    {"forget", forget_user, kCostly | kAudited},
    {"history.import", import_history, kAdministratorsOnly | kCostly | kAudited},
    {"nodes.list", list_nodes, kOpen},
    {"nodes.survey", survey_nodes, kAdministratorsOnly | kAudited},
    {"nodes.pin", pin_nodes, kAdministratorsOnly | kAudited},
    {"trial.start", start_trial, kAdministratorsOnly | kAudited},
    {"trial.show", show_trial, kAdministratorsOnly},
    {"status", report_status, kOpen},
    {"metrics", report_metrics, kOpen},
    {"accuracy", report_accuracy, kCostly},
    {"report", report_everything, kCostly},
    {"runs", list_runs, kAdministratorsOnly | kCostly},
    {"penalties.list", list_penalties, kOpen},
    {"penalties.lift", lift_penalty, kAdministratorsOnly | kAudited},
});

Json parse_arguments(const std::string& text) {
  if (text.size() > kMaxArgumentBytes) {
    throw rpc::Refusal(fmt::format("the request's arguments are over {} bytes", kMaxArgumentBytes));
  }
  const auto limit_depth = [](int depth, Json::parse_event_t, const Json&) {
    if (depth > kMaxArgumentDepth) throw rpc::Refusal("the request's arguments are nested too deeply");
    return true;
  };
  Json arguments = Json::parse(text, limit_depth, false);
  if (!arguments.is_object()) throw rpc::Refusal("the request's arguments are not a JSON object");
  return arguments;
}

}  // namespace

rpc::Message Dispatcher::answer(core::UserId user, const rpc::Message& message) {
  const auto* operation = std::ranges::find(kOperations, message.subject, &Operation::name);
  if (operation == kOperations.end()) {
    throw rpc::Refusal(
        "skelcastd does not know this operation; install one version of Skelcast on all hosts");
  }
  const Caller caller{.user = user, .administrator = user == core::UserId{0} || user == slurm_user_};
  if ((operation->traits & kAdministratorsOnly) != 0 && !caller.administrator) {
    throw rpc::Refusal("permission denied: only root and SlurmUser may do this");
  }
  const Request request{caller, parse_arguments(message.text), message.attachment};

  std::unique_lock turn((operation->traits & kStartsAWorker) != 0 ? worker_turn_ : costly_turn_,
                        std::defer_lock);
  if ((operation->traits & (kCostly | kStartsAWorker)) != 0) turn.lock();
  Reply reply = operation->handler(context_, request);
  if ((operation->traits & kAudited) != 0) {
    // JSON escapes control characters, so that a caller cannot forge a line of the log.
    spdlog::info("uid {} ran {} {:.200}", core::raw(user), operation->name,
                 request.arguments.dump(-1, ' ', true));
  }
  return {.text = reply.document.dump(-1, ' ', false, Json::error_handler_t::replace),
          .attachment = std::move(reply.attachment)};
}

}  // namespace skelcast::daemon::service
