#include "slurm/undo.hpp"

#include "slurm/levers.hpp"

namespace skelcast::slurm {
namespace {

void undo_job(SlurmClient& slurm, const core::SlurmJob& listed, Undone& undone) {
  if (listed.is_skelcasts_own()) {
    slurm.cancel(listed.id);
    undone.cancelled.push_back(listed.id);
    return;
  }
  if (!change_for(listed, {})) return;
  // Restoring one job can start the next, so its record is read again.
  const std::optional<core::SlurmJob> job = slurm.job(listed.id);
  if (const auto change = job ? change_for(*job, {}) : std::nullopt) {
    slurm.change(listed.id, *change);
    undone.restored.push_back(listed.id);
  }
}

}  // namespace

Undone undo(SlurmClient& slurm) {
  Undone undone;
  const auto attempt = [&](const auto& step) {
    try {
      step();
    } catch (const SlurmError& error) {
      undone.failures.emplace_back(error.what());
    }
  };
  const core::ClusterState state = slurm.state();
  for (const core::SlurmJob& job : state.jobs) {
    if (job.mark && job.state != core::JobState::ended) attempt([&] { undo_job(slurm, job, undone); });
  }
  for (const core::SlurmReservation& reservation : state.reservations) {
    if (!is_guard(reservation)) continue;
    attempt([&] {
      slurm.release(reservation.name);
      undone.released.push_back(reservation.name);
    });
  }
  return undone;
}

}  // namespace skelcast::slurm
