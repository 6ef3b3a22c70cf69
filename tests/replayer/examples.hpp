// Skeletons and results that are small enough to reason about.
#pragma once

#include <vector>

#include "skeleton/replay/result.hpp"
#include "skeleton/skeleton.hpp"

namespace skelcast::test {

/// Two ranks that each compute for `cpu_time`, and then send each other `bytes` unless that is zero.
[[nodiscard]] skeleton::Window exchange_window(std::chrono::nanoseconds cpu_time, std::uint64_t bytes,
                                               double weight, std::uint32_t stratum = 0);

/// Fills in what follows from the windows. The launch takes half a second more than they stand for.
[[nodiscard]] skeleton::Skeleton skeleton_of(std::vector<skeleton::Window> windows);

/// A window that uses every kind of operation, blocking and not, on any even number of ranks.
[[nodiscard]] skeleton::Skeleton every_operation(skeleton::Rank ranks);

struct Machine {
  double cpu_slowdown = 1;
  double seconds_per_byte = 0;

  [[nodiscard]] core::Seconds time_of(const skeleton::Window& window,
                                      const skeleton::Skeleton& skeleton) const;
};

[[nodiscard]] skeleton::replay::Calibration example_calibration();

/// What a noiseless replay of every window would measure.
[[nodiscard]] skeleton::replay::Result replay_on(const Machine& machine, const skeleton::Skeleton& skeleton);

}  // namespace skelcast::test
