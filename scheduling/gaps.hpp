// Starts short jobs on nodes that Slurm holds idle for a blocked job, and protects that job's planned start.
//
// Slurm plans around a promoted job's full limit, so it would move the blocked job back and let ordinary
// jobs slip in. A brief reservation at the planned start, the guard, prevents that. It covers the blocked
// job's nodes except those where a promoted job is about to start, so it never has to be lifted for one.
#pragma once

#include "scheduling/availability.hpp"
#include "scheduling/plan.hpp"

namespace skelcast::scheduling {

/// Adds the promotions, old and new, with their guards and overruns.
void fill_gaps(const NodeMap& cluster, const Jobs& jobs, const Availability& availability,
               const Policy& policy, core::Instant now, Plan& plan);

}  // namespace skelcast::scheduling
