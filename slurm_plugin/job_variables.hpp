// The environment variables by which the plugins on different hosts talk about one job.
// The job's owner can set them all, and gains nothing by it: they only steer the tracing of that job.
#pragma once

namespace skelcast::plugin {

inline constexpr const char* kJobVariablePrefix = "SLURM_SKELCAST_";

/// Set by job_submit in a job that is to be traced. srun passes on SLURM_* even under --export=NONE.
/// The token keeps other users from guessing the job's trace directory and making it first.
inline constexpr const char* kSpoolVariable = "SLURM_SKELCAST_SPOOL";
inline constexpr const char* kTokenVariable = "SLURM_SKELCAST_TOKEN";
/// The job's own, whatever `PWD` says.
inline constexpr const char* kWorkDirectoryVariable = "SLURM_SKELCAST_DIRECTORY";
/// Beside those, in a job that is only watched from outside.
inline constexpr const char* kUntracedVariable = "SLURM_SKELCAST_UNTRACED";

/// Set to `off` by `--skelcast=off` in the job's control environment, where job_submit reads it.
inline constexpr const char* kOptOutVariable = "SKELCAST";

}  // namespace skelcast::plugin
