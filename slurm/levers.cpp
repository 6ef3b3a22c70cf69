#include "slurm/levers.hpp"

namespace skelcast::slurm {

std::optional<JobChange> change_for(const core::SlurmJob& job, const Levers& wanted) {
  if (job.state == core::JobState::ended) return std::nullopt;
  core::JobMark mark = job.mark;
  JobChange change;
  // Sent even when it is the same: the site_factor plugin may have moved it, and the mark, since.
  if (!job.factor_set_by_hand()) change.site_factor = mark.site_factor = wanted.site_factor;
  // Slurm refuses a new ExcNodeList once the job has started.
  if (job.state == core::JobState::pending && !job.exclusions_set_by_hand()) {
    const std::string& list = wanted.placed_on ? wanted.excluded_nodes : job.request.excluded_nodes;
    mark.widen();
    mark.moves = wanted.moves;
    if (wanted.placed_on) {
      mark.placed_on = wanted.placed_on;
      mark.user_exclusions = job.request.excluded_nodes;
      mark.written_exclusions = core::digest_of(list);
    }
    if (list != job.excluded_nodes) change.excluded_nodes = list;
  }
  mark.promotion = wanted.promotion;
  if (mark == job.mark) return std::nullopt;
  change.admin_comment = core::with_mark(job.admin_comment, mark);
  return change;
}

void apply(const JobChange& change, core::SlurmJob& job) {
  job.admin_comment = change.admin_comment;
  job.site_factor = change.site_factor.value_or(job.site_factor);
  job.excluded_nodes = change.excluded_nodes.value_or(job.excluded_nodes);
  job.mark = core::find_mark(job.admin_comment);
}

}  // namespace skelcast::slurm
