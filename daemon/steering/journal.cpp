#include "daemon/steering/journal.hpp"

#include <fmt/format.h>

#include <cstdlib>

#include "core/hostlist.hpp"

namespace skelcast::daemon {
namespace {

using core::ActionKind;

/// The value that the journal last gave.
std::string last_word(const TrackedJob& job, ActionKind kind, bool applied, const std::string& at_first) {
  for (auto action = job.record.actions.rbegin(); action != job.record.actions.rend(); ++action) {
    if (action->kind == kind && action->applied == applied) return action->after;
  }
  return at_first;
}

std::string factor_reason(const scheduling::Decision& why, std::int32_t factor) {
  if (factor == 0) return "no bonus";
  if (why.promotion) return "passes the blocked job";
  if (why.overdue) return "has waited about as long as any job lately";
  return why.ranked_by ? "predicted to take " + core::format_duration(*why.ranked_by)
                       : "ranked by its limit and size";
}

void journal_factor(TrackedJob& job, std::int32_t factor, bool applied, const scheduling::Decision& why,
                    core::Instant now) {
  const std::string before = last_word(job, ActionKind::site_factor, applied, "0");
  // A factor that creeps with waiting or with each new outcome would drown the journal. So small moves wait
  // until they add up, and moves in a row for one reason are one entry.
  constexpr std::int64_t kSmallMove = 10;
  const std::int64_t old = std::strtol(before.c_str(), nullptr, 10);
  if (std::abs(factor - old) * kSmallMove <= std::abs(old)) return;
  core::Action move{now,    ActionKind::site_factor, applied,
                    before, fmt::to_string(factor),  factor_reason(why, factor)};
  if (auto& actions = job.record.actions;
      !actions.empty() && actions.back().applied == applied && actions.back().reason == move.reason) {
    move.before = actions.back().before;
    actions.pop_back();
  }
  job.journal(std::move(move));
}

void journal_levers(TrackedJob& job, const slurm::Levers& levers, bool applied,
                    const scheduling::Decision& why, const scheduling::NodeMap& nodes) {
  const core::Instant now = nodes.state().now;
  const std::string standing = last_word(job, ActionKind::promotion, applied, "queued");
  if (levers.promotion && standing == "queued") {
    job.journal(
        {now, ActionKind::promotion, applied, standing, "promoted",
         fmt::format("it should end within {}, and {} can stand idle until job {} starts at {}",
                     core::format_duration(why.bound), core::compress_hostlist(nodes.names_of(why.nodes)),
                     core::raw(levers.promotion->ahead_of), core::format_instant(levers.promotion->until))});
  } else if (!levers.promotion && standing == "promoted" && applied &&
             job.slurm.state == core::JobState::pending) {
    job.journal(
        {now, ActionKind::promotion, applied, standing, "queued", "Slurm did not start it in the gap"});
  }
  journal_factor(job, levers.site_factor, applied, why, now);

  const std::string before = last_word(job, ActionKind::placement, applied, "");
  if (before.empty() && !levers.placed_on) return;
  const std::string own = "ExcNodeList=" + job.slurm.request.excluded_nodes;
  const std::string after = levers.placed_on ? "ExcNodeList=" + levers.excluded_nodes : own;
  if (before == after) return;
  std::string_view reason = levers.promotion ? "the nodes of the gap" : describe(why.reason);
  if (!levers.placed_on && why.rests_on_inputs)
    reason = "its inputs are not known to be those of its earlier runs";
  if (job.slurm.exclusions_set_by_hand()) reason = "its user changed the list, and that wins";
  job.record.placement = levers.placed_on;
  job.journal(
      {now, ActionKind::placement, applied, before.empty() ? own : before, after,
       fmt::format("{}: {}", levers.placed_on ? nodes.name_of(*levers.placed_on) : "any class", reason)});
}

TrackedJob* blocked_by(const TrackedJob& promoted, TrackedJobs& jobs) {
  const auto found =
      promoted.slurm.mark.promotion ? jobs.find(promoted.slurm.mark.promotion->ahead_of) : jobs.end();
  return found != jobs.end() ? &found->second : nullptr;
}

}  // namespace

void journal_applied(TrackedJob& job, const scheduling::Decision& why, const scheduling::NodeMap& nodes) {
  const core::JobMark& mark = job.slurm.mark;
  journal_levers(job,
                 {mark.site_factor, mark.promotion, job.slurm.narrowed() ? mark.placed_on : std::nullopt,
                  job.slurm.excluded_nodes},
                 true, why, nodes);
}

void journal_intended(TrackedJob& job, const scheduling::Decision& why, const scheduling::NodeMap& nodes) {
  journal_levers(job, job.intended, false, why, nodes);
}

bool journal_overrun(TrackedJob& job, TrackedJobs& jobs, core::Instant now) {
  if (last_word(job, ActionKind::promotion, true, "") == "overran") return false;
  job.journal({now, ActionKind::promotion, true, "promoted", "overran",
               "it outlasted the gap and runs on; its owner's jobs get no bonus for a while"});
  if (TrackedJob* blocked = blocked_by(job, jobs);
      blocked != nullptr && blocked->slurm.state == core::JobState::pending)
    blocked->journal({now, ActionKind::reservation, true, "held", "overrun",
                      "a job that was promoted ahead of it has outlasted the gap, which delays its start"});
  return true;
}

void note_end_of_blocking(TrackedJob& job, TrackedJobs& jobs) {
  const TrackedJob* blocked = blocked_by(job, jobs);
  if (blocked != nullptr && blocked->slurm.state != core::JobState::pending)
    job.blocked_until = blocked->record.started.value_or(blocked->slurm.end);
}

void journal_end_of_promotion(TrackedJob& job, TrackedJobs& jobs, core::Instant now) {
  if (!job.slurm.mark.promotion) return;
  TrackedJob* blocked = blocked_by(job, jobs);
  const core::Instant freed = std::min(job.slurm.end, job.blocked_until.value_or(now));
  const core::Seconds delay =
      std::max<core::Seconds>(freed - job.slurm.mark.promotion->until, core::Seconds{0});
  job.record.delay_caused = delay;
  job.unsaved = true;
  if (blocked != nullptr && delay > core::Seconds{0})
    blocked->journal({now, ActionKind::reservation, true, "overrun", "delayed",
                      "a promotion delayed its start by " + core::format_duration(delay)});
}

}  // namespace skelcast::daemon
