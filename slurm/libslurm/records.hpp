// Turns libslurm's C records into the values of cluster_state.hpp, and a change into its request.
#pragma once

#include <slurm/slurm.h>

#include "core/cluster_state.hpp"
#include "slurm/client.hpp"
#include "slurm/versions.hpp"

namespace skelcast::slurm {

[[nodiscard]] core::SlurmConfiguration from_slurm(const slurm_conf_t& conf);
[[nodiscard]] core::SlurmJob from_slurm(const slurm_job_info_t& job, core::Instant now,
                                        bool updates_recount_tasks = slurm_versions::kUpdatesRecountTasks);
[[nodiscard]] core::SlurmNode from_slurm(const node_info_t& node);
[[nodiscard]] core::SlurmPartition from_slurm(const partition_info_t& partition);
[[nodiscard]] core::SlurmReservation from_slurm(const reserve_info_t& reservation);

/// libslurm's requests hold `char*`, but it only reads through them.
[[nodiscard]] inline char* borrowed(const std::string& text) { return const_cast<char*>(text.c_str()); }

/// It borrows its strings from `change`.
[[nodiscard]] job_desc_msg_t to_slurm(const core::SlurmJob& job, const JobChange& change);

}  // namespace skelcast::slurm
