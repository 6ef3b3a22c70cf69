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

}  // namespace skelcast::plugin
