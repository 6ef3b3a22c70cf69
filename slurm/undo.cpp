#include "slurm/undo.hpp"

#include <unistd.h>

#include "core/files.hpp"
#include "core/job/own_names.hpp"
#include "slurm/levers.hpp"

namespace skelcast::slurm {

core::Snapshot last_snapshot(const core::Settings& settings) {
  try {
    return core::decode_snapshot(core::read_file(settings.snapshot_file(), core::kMaxSnapshotBytes));
  } catch (const std::runtime_error&) {
    return {};
  }
}

void publish(const core::Snapshot& snapshot, const core::SlurmConfiguration& configuration) {
  core::replace_file(configuration.skelcast.settings.snapshot_file(), core::encode_snapshot(snapshot), 0600,
                     ::geteuid() == 0 ? std::optional{core::raw(configuration.slurm_user)} : std::nullopt);
}

Undone undo(Client& slurm, const core::SlurmConfiguration& configuration) {
  Undone undone;
  const auto attempt = [&](const auto& step) {
    try {
      step();
    } catch (const std::runtime_error& error) {
      undone.failures.emplace_back(error.what());
    }
  };
  // Listed first, since the site_factor plugin starts restoring jobs as soon as the snapshot has expired.
  const core::ClusterState state = slurm.state();
  core::Snapshot snapshot = last_snapshot(configuration.skelcast.settings);
  if (std::exchange(snapshot.expires, {}) != core::Instant{})
    attempt([&] { publish(snapshot, configuration); });
  const auto restoring = [&](core::SlurmJob job) {
    job.set_mark(snapshot.reclaim(job.id, job.mark, job.site_factor, job.excluded_nodes));
    return change_for(job, {});
  };
  const auto undo_job = [&](const core::SlurmJob& listed) {
    if (listed.request.user == configuration.probe_user) {
      slurm.cancel(listed.id);
      return undone.cancelled.push_back(listed.id);
    }
    if (!restoring(listed)) return;
    // Restoring one job can start the next, so its record is read again.
    const std::optional<core::SlurmJob> job = slurm.job(listed.id);
    if (!job || job->state == core::JobState::ended) return;
    if (const auto change = restoring(*job)) slurm.change(*job, *change);
    undone.restored.push_back(listed.id);
  };

  for (const core::SlurmJob& job : state.jobs) {
    if (job.state != core::JobState::ended) attempt([&] { undo_job(job); });
  }
  for (const core::SlurmReservation& reservation : state.reservations) {
    if (!core::is_guard(reservation.name)) continue;
    attempt([&] {
      slurm.release(reservation.name);
      undone.released.push_back(reservation.name);
    });
  }
  return undone;
}

}  // namespace skelcast::slurm
