#include "skeleton/sampling/demand.hpp"

#include <algorithm>

namespace skelcast::skeleton::sampling {

Demand importance_of(const Demand& whole_run, int ranks) {
  // What one unit costs one rank on a poor machine. Only the orders of magnitude matter.
  Demand seconds;
  seconds[Resource::elapsed_seconds] = ranks;
  seconds[Resource::cpu_seconds] = 2;
  seconds[Resource::memory_bound_seconds] = 1;
  seconds[Resource::operations] = 50e-6;
  seconds[Resource::failed_polls] = 2e-6;
  seconds[Resource::network_bytes] = 1 / 10e6;
  seconds[Resource::read_bytes] = 1 / 50e6;
  seconds[Resource::written_bytes] = 1 / 5e6;
  seconds[Resource::synced_bytes] = 1 / 5e6;
  seconds[Resource::syncs] = 10e-3;

  constexpr double kShortestRun = 1e-9;
  const double rank_seconds = std::max(whole_run[Resource::elapsed_seconds], kShortestRun) * ranks;
  Demand importance;
  for (std::size_t index = 0; index < kResourceCount; ++index) {
    const double cost = seconds.amounts.at(index);
    importance.amounts.at(index) = cost / (rank_seconds + cost * whole_run.amounts.at(index));
  }
  return importance;
}

}  // namespace skelcast::skeleton::sampling
