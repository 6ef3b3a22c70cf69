// Packaged programs without MPI, for CPUs that treat instructions differently.
#pragma once

#include <vector>

#include "bench/accuracy/workloads.hpp"

namespace skelcast::accuracy {

[[nodiscard]] std::vector<Workload> serial_workloads(double length);

}  // namespace skelcast::accuracy
