#include "slurm_plugin/site_factor/job_change.hpp"

namespace skelcast::plugin {

std::optional<JobChange> change_for(const QueuedJob& job, const core::Snapshot& snapshot, Standing standing) {
  const core::SteeredJob* entry = standing == Standing::lapsed ? nullptr : snapshot.find(job.id);
  const std::int32_t wanted = entry != nullptr ? entry->site_factor : 0;
  const bool widens = standing != Standing::live && !job.excluded_nodes.empty();
  // A promotion is the daemon's to begin and to end.
  if (!widens && (wanted == job.site_factor || (entry != nullptr && entry->promoted))) return std::nullopt;

  const core::JobMark found =
      snapshot.reclaim(job.id, core::find_mark(job.admin_comment), job.site_factor, job.excluded_nodes);
  core::JobMark mark = found;
  JobChange change{.site_factor = job.site_factor};
  if (mark.site_factor == job.site_factor)
    change.site_factor = mark.site_factor = entry != nullptr && entry->promoted ? 0 : wanted;
  if (widens && mark.wrote(job.excluded_nodes)) {
    change.excluded_nodes = mark.user_exclusions;
    mark.widen();
    mark.moves = 0;
  }
  if (mark == found) return std::nullopt;
  change.admin_comment = core::with_mark(job.admin_comment, mark);
  return change;
}

std::vector<core::JobId> jobs_changed_between(const core::Snapshot& earlier, const core::Snapshot& later) {
  std::vector<core::JobId> changed;
  auto before = earlier.jobs.begin();
  for (const core::SteeredJob& entry : later.jobs) {
    for (; before != earlier.jobs.end() && before->job < entry.job; ++before) changed.push_back(before->job);
    const bool was_listed = before != earlier.jobs.end() && before->job == entry.job;
    // A running job is listed so, and may have been requeued since.
    const bool is_to_lose_it = entry.site_factor == 0 && entry.earlier_factor != 0;
    if (!was_listed || *before != entry || is_to_lose_it) changed.push_back(entry.job);
    if (was_listed) ++before;
  }
  for (; before != earlier.jobs.end(); ++before) changed.push_back(before->job);
  return changed;
}

}  // namespace skelcast::plugin
