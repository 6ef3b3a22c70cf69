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

// libslurm exports it, and slurm.h does not declare it. It leaves the pointer null.
extern "C" void slurm_xfree(void** allocation);

namespace skelcast::slurm_versions {

/// The preemption modes under which a job's priority alone lets it preempt.
#ifdef PREEMPT_MODE_PRIORITY
inline constexpr std::uint16_t kPreemptsByPriority = PREEMPT_MODE_WITHIN | PREEMPT_MODE_PRIORITY;
#else
inline constexpr std::uint16_t kPreemptsByPriority = PREEMPT_MODE_WITHIN;
#endif

/// From 23.02 to 25.05.2, any update of a job with so many tasks a node or a GPU makes its task count a
/// multiple of that. Repeating the count prevents it, and does nothing in the releases since.
inline constexpr bool kUpdatesRecountTasks = SKELCAST_SLURM_SINCE(23, 2);

/// What a plugin's `fini` returns: nothing since 25.11. `return FiniResult();` means success in both.
#if SKELCAST_SLURM_SINCE(25, 11)
using FiniResult = void;
#else
using FiniResult = int;
#endif

/// Of a pending job that is not held. Any other reason is a dependency, a limit or the like.
[[nodiscard]] inline bool waits_for_nodes(std::uint32_t reason) {
  return reason == WAIT_NO_REASON || reason == WAIT_PRIORITY || reason == WAIT_RESOURCES ||
         reason == WAIT_NODE_NOT_AVAIL || reason == WAIT_TIME;
}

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

// 25.05 moved what is allocated on a node out of the select plugin's data.
inline std::uint32_t allocated_cpus_of(const node_info_t& node) {
#if SKELCAST_SLURM_SINCE(25, 5)
  return node.alloc_cpus;
#else
  std::uint16_t cpus = 0;
  if (node.select_nodeinfo == nullptr) return cpus;
  slurm_get_select_nodeinfo(node.select_nodeinfo, SELECT_NODEDATA_SUBCNT, NODE_STATE_ALLOCATED, &cpus);
  return cpus;
#endif
}

inline std::uint64_t allocated_memory_of(const node_info_t& node) {
#if SKELCAST_SLURM_SINCE(25, 5)
  return node.alloc_memory;
#else
  std::uint64_t mib = 0;
  if (node.select_nodeinfo == nullptr) return mib;
  slurm_get_select_nodeinfo(node.select_nodeinfo, SELECT_NODEDATA_MEM_ALLOC, NODE_STATE_ALLOCATED, &mib);
  return mib;
#endif
}

/// 26.05 names a job by a step id in its calls.
inline auto job_argument(std::uint32_t job) {
#if SKELCAST_SLURM_SINCE(26, 5)
  slurm_step_id_t step = SLURM_STEP_ID_INITIALIZER;
  step.job_id = job;
  return step;
#else
  return job;
#endif
}

#if SKELCAST_SLURM_SINCE(26, 5)
inline constexpr auto kFreeConfiguration = slurm_free_conf;
#else
inline constexpr auto kFreeConfiguration = slurm_free_ctl_conf;
#endif

/// The job id in a request, a reply or a record. 25.11 moved it into a step id.
template <class Message>
[[nodiscard]] auto& job_id_in(Message& message) {
  if constexpr (requires { message.job_id; }) {
    return message.job_id;
  } else {
    return message.step_id.job_id;
  }
}

template <class... Text>
void free_strings(Text*&... texts) {
  (slurm_xfree(reinterpret_cast<void**>(&texts)), ...);
}

// libslurm unpacks these strings and forgets to free them with their record, which a daemon that lists every
// marked job in every pass cannot afford. Freeing one that a later release does remember is harmless.
inline void free_forgotten(slurm_job_info_t& job) {
  free_strings(job.admin_comment, job.cluster_features, job.cronspec, job.prefer, job.system_comment);
#if SKELCAST_SLURM_SINCE(24, 11)
  free_strings(job.resv_ports);
#endif
}
inline void free_forgotten(node_info_t& node) { free_strings(node.bcast_address, node.comment, node.extra); }
inline void free_forgotten(partition_info_t& partition) { free_strings(partition.nodesets); }
inline void free_forgotten(reserve_info_t& reservation) { free_strings(reservation.groups); }

}  // namespace skelcast::slurm_versions
