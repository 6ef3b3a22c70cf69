// Observes: keeps a TrackedJob for each of the users' jobs that Slurm lists, and stores their records.
#pragma once

#include "core/snapshot.hpp"
#include "daemon/context.hpp"
#include "daemon/jobs/tracked_job.hpp"
#include "scheduling/node_map.hpp"

namespace skelcast::daemon {

/// Fills in what its request says, and leaves its work as it is.
void describe_request(const core::SlurmJob& job, core::JobFeatures& features);

/// `snapshot` is the last that was published. It mends marks that were overwritten or half written.
void observe_jobs(Context& context, std::vector<core::SlurmJob> listed, const core::Snapshot& snapshot,
                  const scheduling::NodeMap& nodes, TrackedJobs& jobs);

/// Adds what the job's script shows to its request, and asks anew what may be done with it.
void judge_eligibility(TrackedJob& job, const core::Settings& settings);

void save_records(Context& context, TrackedJobs& jobs);

/// Where the tracer writes for this run of the job.
[[nodiscard]] worker::TracedRun traced_run(const TrackedJob& job, const Context& context);

}  // namespace skelcast::daemon
