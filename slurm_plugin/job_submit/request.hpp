// Reads and edits the description of a job that is being submitted or updated. Slurm leaves a string that
// was not given null, and a number NO_VAL.
#pragma once

#include <slurm/slurm.h>

#include <string_view>

#include "core/job/request.hpp"
#include "core/job/submit_key.hpp"
#include "core/settings.hpp"

namespace skelcast::plugin {

[[nodiscard]] core::KeyedSubmission key_request(const job_desc_msg_t& request);

/// As far as eligibility needs it, but for the user's name. Slurm works out the job's size only later.
[[nodiscard]] core::JobRequest request_of(const job_desc_msg_t& job, core::PreloadHazard hazard,
                                          const core::Settings& settings);

[[nodiscard]] bool asks_for_qos(const job_desc_msg_t& request, std::string_view qos);

/// It is not held, and has no dependency, begin time or deadline.
[[nodiscard]] bool could_start_now(const job_desc_msg_t& request, core::Instant now);

/// Whether an update changes which nodes could run the job, or in time, without saying which to exclude.
[[nodiscard]] bool changes_eligible_nodes(const job_desc_msg_t& request);

/// Sets a variable of a batch job's environment. srun and salloc send none, so theirs waits in the control
/// environment for the site_factor plugin.
void set_job_variable(job_desc_msg_t& request, std::string_view name, std::string_view value);

}  // namespace skelcast::plugin
