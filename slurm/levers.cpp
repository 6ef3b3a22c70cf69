#include "slurm/levers.hpp"

#include "slurm/lists.hpp"

namespace skelcast::slurm {
namespace {

void set_exclusions(const core::SlurmJob& job, const Levers& wanted, core::JobMark& mark, JobChange& change) {
  const std::string& own = users_exclusions(job);
  const std::string list =
      wanted.placed_on ? core::compress_hostlist(names_in(own + "," + wanted.other_nodes)) : own;
  mark.placed_on = wanted.placed_on;
  mark.user_exclusions = wanted.placed_on ? own : "";
  mark.written_exclusions = wanted.placed_on ? core::digest_of(list) : core::Digest{};
  if (list != job.excluded_nodes) change.excluded_nodes = list;
}

}  // namespace

bool narrowed(const core::SlurmJob& job) {
  if (!job.mark || !job.mark->placed_on) return false;
  // Slurm may report the same nodes in another order.
  const core::Digest& written = job.mark->written_exclusions;
  return core::digest_of(job.excluded_nodes) == written ||
         core::digest_of(core::compress_hostlist(names_in(job.excluded_nodes))) == written;
}

const std::string& users_exclusions(const core::SlurmJob& job) {
  return narrowed(job) ? job.mark->user_exclusions : job.excluded_nodes;
}

bool may_narrow(const core::SlurmJob& job) {
  if (!job.mark) return false;
  if (job.mark->placed_on) return narrowed(job);
  return job.excluded_nodes.empty() || !names_in(job.excluded_nodes).empty();
}

bool factor_set_by_hand(const core::SlurmJob& job) {
  return !job.mark || job.site_factor != job.mark->site_factor;
}

std::optional<JobChange> change_for(const core::SlurmJob& job, const Levers& wanted) {
  if (!job.mark || job.state == core::JobState::ended) return std::nullopt;
  core::JobMark mark = *job.mark;
  JobChange change;
  mark.promoted = wanted.promoted;
  // Sent even when it is the same: the site_factor plugin may have moved it, and the mark, since.
  if (!factor_set_by_hand(job)) change.site_factor = mark.site_factor = wanted.site_factor;
  // Slurm refuses a new ExcNodeList once the job has started.
  if (job.state == core::JobState::pending && may_narrow(job)) set_exclusions(job, wanted, mark, change);
  if (mark == *job.mark) return std::nullopt;
  change.admin_comment = core::with_mark(job.admin_comment, mark);
  return change;
}

void apply(const JobChange& change, core::SlurmJob& job) {
  job.admin_comment = change.admin_comment;
  job.mark = core::find_mark(job.admin_comment);
  job.site_factor = change.site_factor.value_or(job.site_factor);
  job.excluded_nodes = change.excluded_nodes.value_or(job.excluded_nodes);
}

}  // namespace skelcast::slurm
