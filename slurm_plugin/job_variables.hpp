// The environment variables by which the plugins on different hosts talk about one job.
// The job's owner can set them all, and gains nothing by it: they only steer the tracing of that job.
#pragma once

namespace skelcast::plugin {

/// Set by job_submit in a job that is to be traced. srun passes on SLURM_* even under --export=NONE.
/// The token keeps other users from guessing the job's trace directory and making it first.
inline constexpr const char* kSpoolVariable = "SLURM_SKELCAST_SPOOL";
inline constexpr const char* kTokenVariable = "SLURM_SKELCAST_TOKEN";

/// Set to `off` by `--skelcast=off` in the job's control environment, where job_submit reads it.
inline constexpr const char* kOptOutVariable = "SKELCAST";

/// Set by the SPANK plugin for each step: where Open MPI finds the tracer's hook, and where the tracer
/// writes. trace/variables.hpp has the tracer's side of these.
inline constexpr const char* kComponentPathVariable = "OMPI_MCA_opal_mca_base_component_path";
inline constexpr const char* kStageVariable = "SKELCAST_STAGE_DIR";

/// Set by a user who traces a launch with `skelcast record`, or by hand.
inline constexpr const char* kTraceDirectoryVariable = "SKELCAST_TRACE_DIR";

}  // namespace skelcast::plugin
