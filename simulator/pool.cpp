// Keeps a pool's running jobs in the order that the planner expects them to end.
#include "simulator/pool.hpp"

#include <algorithm>

namespace skelcast::simulator {

void Pool::start(const RunningJob& job) {
  free_ = free_ - job.takes;
  running_.insert(std::ranges::upper_bound(running_, job.planned_end, {}, &RunningJob::planned_end), job);
}

void Pool::finish(JobIndex job) {
  const auto entry = std::ranges::find(running_, job, &RunningJob::job);
  free_ = free_ + entry->takes;
  running_.erase(entry);
}

std::vector<RunningJob> Pool::expire(core::Instant now) {
  std::vector<RunningJob> expired;
  while (!running_.empty() && running_.front().planned_end <= now) {
    expired.push_back(running_.front());
    plan_to_limit(0);
  }
  return expired;
}

void Pool::lift_protection_unless_for(JobIndex blocked) {
  // Backwards, because a job that is planned anew moves towards the end.
  for (std::size_t position = running_.size(); position-- > 0;) {
    const std::optional<JobIndex>& protects = running_[position].protects;
    if (protects && *protects != blocked) plan_to_limit(position);
  }
}

Reservation Pool::reserve(JobIndex job, Resources needs) const {
  Resources available = free_;
  core::Instant start;
  for (const RunningJob& running : running_) {
    if (available.holds(needs) && running.planned_end > start) break;
    available = available + running.takes;
    start = running.planned_end;
  }
  return {job, start, available - needs};
}

void Pool::plan_to_limit(std::size_t position) {
  RunningJob job = running_[position];
  finish(job.job);
  job.planned_end = job.limit_end;
  job.protects.reset();
  start(job);
}

}  // namespace skelcast::simulator
