// Turns the measurements into the tables of docs/benchmarks/accuracy.md.
#pragma once

#include <span>

#include "bench/accuracy/measurements.hpp"
#include "bench/accuracy/workloads.hpp"

namespace skelcast::accuracy {

void print_report(std::span<const Workload> workloads, std::span<const Measurement> measurements);

}  // namespace skelcast::accuracy
