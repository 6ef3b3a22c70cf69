// Takes the courier out of the job that it serves, and out of root's hands. Failures throw.
#pragma once

#include <sys/types.h>

namespace skelcast::tracer::courier {

/// Slurm waits for a step's cgroups to empty, and charges the job for what is in them.
void leave_job_cgroups();

/// For good. The user can then signal this process but not look into it, and so cannot use it to run code
/// outside the job's limits.
void become_user(uid_t user, gid_t group);

}  // namespace skelcast::tracer::courier
