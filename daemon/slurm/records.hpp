// Turns libslurm's C records into the values of cluster_state.hpp.
#pragma once

#include <slurm/slurm.h>

#include "daemon/slurm/cluster_state.hpp"

namespace skelcast::daemon {

[[nodiscard]] SlurmConfiguration from_slurm(const slurm_conf_t& conf);
[[nodiscard]] SlurmJob from_slurm(const slurm_job_info_t& job, core::Instant now);
[[nodiscard]] SlurmNode from_slurm(const node_info_t& node);
[[nodiscard]] SlurmPartition from_slurm(const partition_info_t& partition);
[[nodiscard]] SlurmReservation from_slurm(const reserve_info_t& reservation);

}  // namespace skelcast::daemon
