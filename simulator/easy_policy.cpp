// The three beliefs of the baseline planners.
#include "simulator/easy_policy.hpp"

#include <algorithm>

namespace skelcast::simulator {

EasyPolicy::EasyPolicy(const Workload& workload, PlannerBelief belief, BackfillOrder order)
    : workload_(&workload), belief_(belief), order_(order), believed_(workload.jobs.size()) {}

WaitingJob EasyPolicy::admit(JobIndex job, core::Instant /*now*/) {
  believed_[job] = believed_runtime(job);
  return {.job = job, .planned = believed_[job]};
}

Forecast EasyPolicy::finish(JobIndex job, const Start& start, core::Instant now) {
  auto& latest = latest_runtimes_[workload_->jobs[job].user];
  latest = {latest[1], now - start.time};
  return {believed_[job], believed_[job]};
}

Duration EasyPolicy::believed_runtime(JobIndex job) const {
  const LoggedJob& logged = workload_->jobs[job];
  if (belief_ == PlannerBelief::true_runtime) {
    // The class is not chosen yet, so this is the runtime on the slowest.
    Duration longest{0};
    for (ClassIndex node_class = 0; node_class < workload_->classes; ++node_class) {
      longest = std::max(longest, workload_->elapsed_on(job, node_class));
    }
    return longest;
  }
  if (belief_ == PlannerBelief::last_two) {
    const auto latest = latest_runtimes_.find(logged.user);
    if (latest != latest_runtimes_.end() && latest->second[0] > Duration{0}) {
      return std::min((latest->second[0] + latest->second[1]) / 2, logged.time_limit);
    }
  }
  return logged.time_limit;
}

}  // namespace skelcast::simulator
