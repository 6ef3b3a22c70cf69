// Turns libslurm's C records into the values of cluster_state.hpp.
#pragma once

#include <slurm/slurm.h>

#include "core/cluster_state.hpp"

namespace skelcast::slurm {

[[nodiscard]] core::SlurmConfiguration from_slurm(const slurm_conf_t& conf);
[[nodiscard]] core::SlurmJob from_slurm(const slurm_job_info_t& job, core::Instant now);
[[nodiscard]] core::SlurmNode from_slurm(const node_info_t& node);
[[nodiscard]] core::SlurmPartition from_slurm(const partition_info_t& partition);
[[nodiscard]] core::SlurmReservation from_slurm(const reserve_info_t& reservation);

}  // namespace skelcast::slurm
