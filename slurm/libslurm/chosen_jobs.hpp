// Lists the jobs with given ids in one call. slurmctld answers that, as the clusters of a federation ask it
// of each other, but libslurm has no function for it. So it needs Slurm's source tree, as the job index does.
#pragma once

#include <slurm/slurm.h>

#include <span>

#include "core/ids.hpp"

namespace skelcast::slurm {

/// As slurm_load_jobs. Ids of no job are passed over.
[[nodiscard]] int load_chosen_jobs(std::span<const core::JobId> ids, job_info_msg_t** jobs);

}  // namespace skelcast::slurm
