// Every difference between Slurm 22.05 and 26.05 that Skelcast has to know about.
#pragma once

#include <slurm/slurm.h>

#include <cstdint>

#define SKELCAST_SLURM_SINCE(major, minor) (SLURM_VERSION_NUMBER >= SLURM_VERSION_NUM(major, minor, 0))

// 23.02 lets job_modify explain a refusal.
#if SKELCAST_SLURM_SINCE(23, 2)
#define SKELCAST_JOB_MODIFY_MESSAGE , char** /*message*/
#else
#define SKELCAST_JOB_MODIFY_MESSAGE
#endif

// 24.05 no longer asks for site_factor_p_reconfig.
#define SKELCAST_SITE_FACTOR_RECONFIGURES (!SKELCAST_SLURM_SINCE(24, 5))

namespace skelcast::slurm_versions {

/// What a plugin's `fini` returns: nothing since 25.11. `return FiniResult();` means success in both.
#if SKELCAST_SLURM_SINCE(25, 11)
using FiniResult = void;
#else
using FiniResult = int;
#endif

/// A job's priority in each of its partitions, or null. It left the job record in 24.05, and moved again.
template <class JobRecord>
[[nodiscard]] std::uint32_t* partition_priorities(JobRecord& job) {
  if constexpr (requires { job.prio_mult; }) {
    return job.prio_mult != nullptr ? job.prio_mult->priority_array : nullptr;
  } else if constexpr (requires { job.part_prio; }) {
    return job.part_prio != nullptr ? job.part_prio->priority_array : nullptr;
  } else {
    return job.priority_array;
  }
}

}  // namespace skelcast::slurm_versions
