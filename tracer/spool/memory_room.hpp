// How much more memory this rank may take before one of the job's limits stops it.
#pragma once

#include <cstdint>

namespace skelcast::tracer {

/// The least that is left under the process's own limits, and under its share of its cgroups' and of the
/// job's request to Slurm. Very large when nothing limits it.
[[nodiscard]] std::uint64_t memory_room(int ranks);

}  // namespace skelcast::tracer
