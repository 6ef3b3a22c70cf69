// cache gc, cache verify, forget and history import.
#include <cmath>
#include <set>

#include "core/account.hpp"
#include "daemon/service/operations.hpp"
#include "skeleton_cache/records.hpp"

namespace skelcast::daemon::service {
namespace {

/// Keeps only what a log can know, so that an import never counts toward Skelcast's own record of error.
core::Outcome as_logged(const core::Outcome& outcome) {
  const auto is_duration = [](core::Seconds time) {
    return std::isfinite(time.count()) && time.count() >= 0;
  };
  if (!is_duration(outcome.elapsed) || !is_duration(outcome.features.time_limit) ||
      outcome.ending > core::Ending::cancelled) {
    throw rpc::Refusal("the history holds a job with an impossible duration or ending");
  }
  return {.features = outcome.features,
          .ended = outcome.ended,
          .elapsed = outcome.elapsed,
          .ending = outcome.ending};
}

}  // namespace

Reply collect_garbage(const Context& context, const Request& /*request*/) {
  if (const auto problems = context.control.health().configuration.problems; !problems.empty())
    throw rpc::Refusal("mend slurm.conf first: " + problems.front());
  const std::size_t removed = context.cache.collect_garbage(core::now());
  return {{{"removed", removed}, {"bytes", context.cache.usage().bytes}}};
}

Reply verify_cache(const Context& context, const Request& request) {
  const bool repair = request.given<bool>("repair").value_or(false);
  const skeleton_cache::Verification found = repair ? context.cache.repair() : context.cache.verify();
  return {{{"ok", repair || found.problems.empty()},
           {"records", found.records},
           {"problems", found.problems},
           {"repaired", repair}}};
}

Reply forget_user(const Context& context, const Request& request) {
  const core::UserId user = request.subject();
  // Memory first, or the next pass could write back what was just erased.
  context.control.forget(user);
  return {{{"user", core::user_name(user)}, {"removed", context.cache.forget(user)}}};
}

Reply import_history(const Context& context, const Request& request) {
  skeleton_cache::Outcomes outcomes;
  skeleton_cache::decode(request.attachment, outcomes);
  for (core::Outcome& outcome : outcomes) outcome = as_logged(outcome);
  const skeleton_cache::Outcomes added = context.cache.import_outcomes(outcomes);
  // Learnt as they come, old jobs would pass for the latest.
  std::set<core::UserId> users;
  for (const core::Outcome& outcome : added) users.insert(outcome.features.user);
  for (const core::UserId user : users) context.control.history_changed(user);
  return {{{"imported", added.size()}, {"already_known", outcomes.size() - added.size()}}};
}

}  // namespace skelcast::daemon::service
