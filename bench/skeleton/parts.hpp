// The parts of the skeleton benchmark. Each prints one Markdown table.
#pragma once

#include <chrono>
#include <ctime>

namespace skelcast::bench {

/// Folding beside the suffix array alone, on regular and adversarial strings.
void measure_folding();

/// Time, memory and size for synthetic stencils of 64 and 4,096 ranks, and for very long runs.
void measure_scale();

/// The error that sampling alone causes, on a modelled machine, beside one speed factor.
void measure_sampling();

/// The size of a real LAMMPS run's skeleton beside its trace.
void measure_lammps();

template <typename Work>
double seconds_of(Work work) {
  const auto start = std::chrono::steady_clock::now();
  work();
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

/// This process's CPU time, page faults included, which other work on the machine disturbs less.
template <typename Work>
double cpu_seconds_of(Work work) {
  const std::clock_t start = std::clock();
  work();
  return static_cast<double>(std::clock() - start) / CLOCKS_PER_SEC;
}

}  // namespace skelcast::bench
