// Replays a workload under a policy, and measures waits and predictions.
#pragma once

#include <vector>

#include "simulator/metrics.hpp"

namespace skelcast::simulator {

struct Simulation {
  Metrics metrics;
  /// By job.
  std::vector<Start> starts;
};

/// At each instant: completions, then expired plans, then priorities if they are due, then arrivals, then one
/// scheduling pass.
[[nodiscard]] Simulation simulate(const Workload& workload, Policy& policy);

}  // namespace skelcast::simulator
