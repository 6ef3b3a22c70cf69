// Reads and edits the description of a job that is being submitted or updated. Slurm leaves a string that
// was not given null, and a number NO_VAL.
#pragma once

#include <slurm/slurm.h>

#include <chrono>
#include <optional>
#include <string>
#include <string_view>

#include "core/job/submit_key.hpp"
#include "core/settings.hpp"

namespace skelcast::plugin {

[[nodiscard]] bool is_in_scope(const job_desc_msg_t& request, const core::Settings& settings);
[[nodiscard]] bool has_opted_out(const job_desc_msg_t& request);
[[nodiscard]] bool asks_for_qos(const job_desc_msg_t& request, std::string_view qos);

[[nodiscard]] core::KeyedSubmission key_request(const job_desc_msg_t& request);

/// A single batch job on CPUs, outside a container: what a skeleton can stand for.
[[nodiscard]] bool is_traceable(const job_desc_msg_t& request);

/// A single job that could start now, and whose user has left the choice of nodes to Slurm.
[[nodiscard]] bool is_steerable(const job_desc_msg_t& request, core::Instant now);

/// Whether an update changes which nodes could run the job, without saying which to exclude.
[[nodiscard]] bool changes_eligible_nodes(const job_desc_msg_t& request);

[[nodiscard]] std::optional<std::chrono::seconds> time_limit_of(const job_desc_msg_t& request);

/// The union of two hostlists, spelt as slurmctld will store it. Nothing when Slurm cannot read them.
[[nodiscard]] std::optional<std::string> merge_hostlists(std::string_view first, std::string_view second);

/// Sets a variable of a batch job's environment.
void set_job_variable(job_desc_msg_t& request, std::string_view name, std::string_view value);

}  // namespace skelcast::plugin
