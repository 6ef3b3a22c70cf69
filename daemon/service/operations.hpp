// Everything that a caller can ask of the daemon. operations.cpp says who may ask what.
// A handler declines by throwing, and the caller is shown the message.
#pragma once

#include <mutex>

#include "daemon/service/request.hpp"

namespace skelcast::daemon::service {

Reply explain_job(const Context& context, const Request& request);
Reply estimate_job(const Context& context, const Request& request);
Reply list_queue(const Context& context, const Request& request);
Reply list_ended_jobs(const Context& context, const Request& request);

Reply list_skeletons(const Context& context, const Request& request);
Reply show_skeleton(const Context& context, const Request& request);
Reply export_skeleton(const Context& context, const Request& request);
Reply add_skeleton(const Context& context, const Request& request);
Reply remove_skeleton(const Context& context, const Request& request);
Reply share_skeleton(const Context& context, const Request& request);

Reply collect_garbage(const Context& context, const Request& request);
Reply verify_cache(const Context& context, const Request& request);
Reply forget_user(const Context& context, const Request& request);
Reply import_history(const Context& context, const Request& request);

Reply list_nodes(const Context& context, const Request& request);
Reply survey_nodes(const Context& context, const Request& request);
Reply pin_nodes(const Context& context, const Request& request);

Reply start_trial(const Context& context, const Request& request);
Reply show_trial(const Context& context, const Request& request);

Reply report_status(const Context& context, const Request& request);
Reply report_metrics(const Context& context, const Request& request);
Reply report_accuracy(const Context& context, const Request& request);
Reply report_everything(const Context& context, const Request& request);
Reply list_runs(const Context& context, const Request& request);

Reply list_penalties(const Context& context, const Request& request);
Reply lift_penalty(const Context& context, const Request& request);

/// Checks a request's form and its caller's rights, and runs its handler.
class Dispatcher {
 public:
  Dispatcher(Context context, core::UserId slurm_user) : context_(context), slurm_user_(slurm_user) {}

  [[nodiscard]] rpc::Message answer(core::UserId user, const rpc::Message& message);

 private:
  Context context_;
  core::UserId slurm_user_;
  /// Costly operations take turns, so that callers can keep at most one of the controller's cores busy.
  std::mutex costly_turn_;
  /// A worker's owner can stall it, so workers queue apart from everything else.
  std::mutex worker_turn_;
};

}  // namespace skelcast::daemon::service
