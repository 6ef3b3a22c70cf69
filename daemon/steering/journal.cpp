#include "daemon/steering/journal.hpp"

#include <fmt/format.h>

#include <charconv>
#include <cstdlib>

namespace skelcast::daemon {
namespace {

constexpr const char* kSetAtSubmission = "the same submission has been seen before";

const core::Action* last_move(const TrackedJob& job, core::ActionKind kind, bool applied) {
  for (auto action = job.record.actions.rbegin(); action != job.record.actions.rend(); ++action) {
    if (action->kind == kind && action->applied == applied) return &*action;
  }
  return nullptr;
}

std::string factor_reason(const PlannedJob* plan, std::int32_t factor) {
  if (factor == 0)
    return plan != nullptr && plan->standing.penalised ? "its owner's jobs have overrun lately" : "no bonus";
  if (plan == nullptr) return kSetAtSubmission;
  if (plan->levers.promoted) return "passes the blocked job";
  if (!plan->standing.runtime) return "it has waited";
  return "predicted to take " + core::format_duration(plan->standing.runtime->median);
}

void journal_factor(TrackedJob& job, std::int32_t factor, bool applied, const PlannedJob* plan,
                    core::Instant now) {
  std::int64_t before = 0;
  const core::Action* last = last_move(job, core::ActionKind::site_factor, applied);
  if (last != nullptr) std::from_chars(last->after.data(), last->after.data() + last->after.size(), before);
  // A factor that creeps with waiting or with each new outcome would drown the journal. So small moves wait
  // until they add up, and moves in a row for one reason are one entry.
  constexpr std::int64_t kSmallMove = 10;
  if (std::abs(factor - before) * kSmallMove <= std::abs(before)) return;
  core::Action move{now,
                    core::ActionKind::site_factor,
                    applied,
                    fmt::to_string(before),
                    fmt::to_string(factor),
                    factor_reason(plan, factor)};
  if (last != nullptr && last == &job.record.actions.back() && last->reason == move.reason) {
    move.before = last->before;
    job.record.actions.pop_back();
  }
  job.journal(std::move(move));
}

void journal_placement(TrackedJob& job, std::optional<core::NodeClassId> placed_on,
                       const std::string& excluded, bool applied, const PlannedJob* plan,
                       const NodeMap& nodes) {
  const core::Action* last = last_move(job, core::ActionKind::placement, applied);
  if (last == nullptr && !placed_on) return;
  const std::string after = "ExcNodeList=" + excluded;
  const std::string before =
      last != nullptr ? last->after : "ExcNodeList=" + slurm::users_exclusions(job.slurm);
  if (before == after) return;

  std::string reason = kSetAtSubmission;
  if (!slurm::may_narrow(job.slurm)) {
    reason = "its user changed the list, and that wins";
  } else if (plan != nullptr && plan->levers.placed_on == placed_on) {
    reason = plan->levers.promoted ? "the nodes of the gap" : describe(plan->placement.reason);
  }
  job.record.placement = placed_on;
  job.journal({nodes.state().now, core::ActionKind::placement, applied, before, after,
               fmt::format("{}: {}", placed_on ? nodes.name_of(*placed_on) : "any class", reason)});
}

}  // namespace

void journal_applied(TrackedJob& job, const PlannedJob* plan, const NodeMap& nodes) {
  const core::SlurmJob& slurm = job.slurm;
  const core::Instant now = nodes.state().now;
  const core::Action* promotion = last_move(job, core::ActionKind::promotion, true);
  const bool was_promoted = promotion != nullptr && promotion->after != "queued";
  if (slurm.mark->promoted && !was_promoted) {
    job.journal({now, core::ActionKind::promotion, true, "queued", "promoted",
                 plan != nullptr ? plan->promotion_reason : ""});
  } else if (!slurm.mark->promoted && was_promoted && slurm.state == core::JobState::pending) {
    job.journal(
        {now, core::ActionKind::promotion, true, "promoted", "queued", "Slurm did not start it in the gap"});
  }
  journal_factor(job, slurm.mark->site_factor, true, plan, now);
  journal_placement(job, slurm::narrowed(slurm) ? slurm.mark->placed_on : std::nullopt, slurm.excluded_nodes,
                    true, plan, nodes);
}

void journal_intended(TrackedJob& job, const slurm::Levers& levers, const PlannedJob* plan,
                      const NodeMap& nodes) {
  journal_factor(job, levers.site_factor, false, plan, nodes.state().now);
  journal_placement(job, levers.placed_on,
                    levers.placed_on ? levers.other_nodes : slurm::users_exclusions(job.slurm), false, plan,
                    nodes);
}

}  // namespace skelcast::daemon
