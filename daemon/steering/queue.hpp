// Tells plan() what the daemon knows of the jobs.
#pragma once

#include <list>

#include "daemon/context.hpp"
#include "daemon/jobs/tracked_job.hpp"
#include "scheduling/overrun_ledger.hpp"
#include "scheduling/plan.hpp"

namespace skelcast::daemon {

/// It points into the jobs and the map, and serves one pass.
struct Queue {
  scheduling::Jobs jobs;
  /// In the order of `jobs.waiting`, and so of the plan's decisions.
  std::vector<TrackedJob*> tracked;
  scheduling::Policy policy;
  std::list<scheduling::NodeSet> promoted_to;
};

/// A case that has never run may favour another class than its siblings do, so it must fit its limit on all.
[[nodiscard]] bool is_vouched_for(const TrackedJob& job);

[[nodiscard]] scheduling::WaitingJob describe_waiting(const TrackedJob& job, const Context& context,
                                                      const scheduling::NodeMap& nodes);

[[nodiscard]] Queue describe_queue(const Context& context, std::initializer_list<TrackedJobs*> all_jobs,
                                   const scheduling::OverrunLedger& overruns,
                                   const scheduling::LongestWait& longest_wait,
                                   const scheduling::NodeMap& nodes);

}  // namespace skelcast::daemon
