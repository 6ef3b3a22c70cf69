#pragma once

namespace skelcast::tracer::courier {

/// Whether Open MPI is told where its components are by the owner's parameter file, the system's, or that of
/// an installation on the PATH. The tracer's variable would override it. HOME and PATH are the job's.
[[nodiscard]] bool has_component_path_in_a_file();

}  // namespace skelcast::tracer::courier
