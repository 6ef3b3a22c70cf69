// The environment variables that turn tracing on.
#pragma once

namespace skelcast::core {

/// Where Open MPI looks for its components. This is the parameter's long name: under the short one, the
/// mpirun of Open MPI 5 hands the value to PMIx as well, which complains.
inline constexpr const char* kComponentPathVariable = "OMPI_MCA_opal_mca_base_component_path";

/// What surrounds the hook's directory in that list. Open MPI 4 stops at the first directory that is missing,
/// as the user's own usually is.
inline constexpr const char* kComponentPathStart = "SYSTEM_DEFAULT:";
inline constexpr const char* kComponentPathEnd = ":USER_DEFAULT";

/// The hook's directory, in lib/skelcast.
inline constexpr const char* kHookDirectoryName = "openmpi";

/// Where launches are written: the first of these that is set. mpirun passes the second to other hosts
/// unasked, and the SPANK plugin sets the third.
inline constexpr const char* kDirectoryVariable = "SKELCAST_TRACE_DIR";
inline constexpr const char* kForwardedDirectoryVariable = "OMPI_SKELCAST_TRACE_DIR";
inline constexpr const char* kStageVariable = "SKELCAST_STAGE_DIR";

/// Set by job_submit, to a core::Markers, in a job whose work has a model. Launches that are written to the
/// stage then count those alone.
inline constexpr const char* kMarkersVariable = "SLURM_SKELCAST_MARKERS";

}  // namespace skelcast::core
