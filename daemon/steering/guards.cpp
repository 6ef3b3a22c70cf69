#include "daemon/steering/guards.hpp"

#include <spdlog/spdlog.h>

#include "core/hostlist.hpp"
#include "core/job/own_names.hpp"

namespace skelcast::daemon {
namespace {

/// A guard only has to be in the way of other jobs' limits.
constexpr std::chrono::seconds kGuardLength{10};

scheduling::NodeSet covered_by(const scheduling::Guard& guard, const Queue& queue,
                               const scheduling::Plan& plan) {
  scheduling::NodeSet covered = guard.nodes;
  for (std::size_t index = 0; index < plan.decisions.size(); ++index) {
    const scheduling::Decision& decision = plan.decisions[index];
    if (decision.promotion && decision.promotion->ahead_of == guard.blocked &&
        queue.tracked[index]->slurm.mark.promotion)
      covered -= decision.nodes;
  }
  return covered;
}

}  // namespace

Guards::Guards(Context& context, TrackedJobs& jobs, const scheduling::NodeMap& nodes)
    : context_(context), jobs_(jobs), nodes_(nodes) {
  for (const core::SlurmReservation& reservation : nodes.state().reservations) {
    if (core::is_guard(reservation.name)) present_[reservation.name] = reservation.nodes;
  }
  context_.troubles.erase("guards");
}

void Guards::follow(const Queue& queue, const scheduling::Plan& plan) {
  std::set<std::string> wanted;
  for (const scheduling::Guard& guard : plan.guards) {
    const scheduling::NodeSet covered = covered_by(guard, queue, plan);
    if (!context_.active() || covered.none()) continue;
    wanted.insert(core::guard_name(guard.blocked));
    if (!has_failed_for(guard.blocked)) set(guard, covered);
  }
  lift_all_but(wanted);
}

void Guards::set(const scheduling::Guard& guard, const scheduling::NodeSet& covered) {
  const core::SlurmReservation wanted{core::guard_name(guard.blocked), nodes_.names_of(covered), guard.start,
                                      guard.start + kGuardLength};
  const auto present = present_.find(wanted.name);
  if (present != present_.end() && nodes_.set_of(present->second) == covered) return;
  try {
    context_.slurm.reserve(wanted);
  } catch (const slurm::SlurmError& error) {
    spdlog::warn("{}; no further job starts ahead of job {}", error.what(), core::raw(guard.blocked));
    failed_.insert(guard.blocked);
    return;
  }
  jobs_.at(guard.blocked)
      .journal({nodes_.state().now, core::ActionKind::reservation, true,
                present != present_.end() ? core::compress_hostlist(present->second) : "",
                core::compress_hostlist(wanted.nodes),
                "protects its planned start at " + core::format_instant(guard.start)});
  present_[wanted.name] = wanted.nodes;
}

void Guards::lift_all_but(const std::set<std::string>& names) {
  std::erase_if(present_, [&](const auto& guard) {
    if (names.contains(guard.first)) return false;
    try {
      context_.slurm.release(guard.first);
    } catch (const slurm::SlurmError& error) {
      // The next pass finds it again.
      context_.troubles["guards"] = error.what();
    }
    return true;
  });
}

}  // namespace skelcast::daemon
