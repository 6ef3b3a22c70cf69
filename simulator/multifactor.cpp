#include "simulator/multifactor.hpp"

namespace skelcast::simulator {

Multifactor::Multifactor(const Workload& workload) : workload_(&workload) {
  if (workload.priority && workload.priority->fair_share > 0)
    fair_share_.emplace(workload.jobs, *workload.priority);
}

void Multifactor::start(JobIndex job, core::Instant now) {
  if (fair_share_) fair_share_->change_use(job, workload_->jobs[job].processors, now);
}

void Multifactor::finish(JobIndex job, core::Instant now) {
  if (fair_share_) fair_share_->change_use(job, -1.0 * workload_->jobs[job].processors, now);
}

bool Multifactor::recalculate(core::Instant now) {
  if (!workload_->priority || now - recalculated_ < workload_->priority->calc_period) return false;
  recalculated_ = now;
  if (fair_share_) fair_share_->recalculate(now);
  return true;
}

std::int64_t Multifactor::priority_of(JobIndex job) const {
  const LoggedJob& logged = workload_->jobs[job];
  // All jobs age alike, so only the differences matter, and those never change.
  if (!workload_->priority) return -core::unix_time(logged.submitted);
  const core::PriorityWeights& weights = *workload_->priority;
  const double size = static_cast<double>(logged.processors) / workload_->processors / workload_->classes;
  return static_cast<std::int64_t>(weights.site.age_points(recalculated_ - logged.submitted) +
                                   (fair_share_ ? weights.fair_share * fair_share_->factor_of(job) : 0) +
                                   weights.job_size * (weights.favor_small ? 1 - size : size));
}

}  // namespace skelcast::simulator
