// For how long a watched run kept how many threads busy. Pure.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "core/time.hpp"
#include "trace/watch.hpp"

namespace skelcast::skeleton {

/// The levels' times, `flushing` and `idle` add up to the run.
struct Parallelism {
  struct Level {
    std::uint32_t threads = 1;
    core::Seconds time{0};
    core::Seconds cpu_time{0};
  };

  /// A few, by rising threads.
  std::vector<Level> levels;
  /// Waiting for a device while it mostly wrote. Zero unless that is a part of the run worth replaying.
  core::Seconds flushing{0};
  core::Seconds idle{0};
  /// The part of `idle` in which it waited for a device.
  core::Seconds reading{0};
  std::uint64_t read_bytes = 0;
  std::uint64_t written_bytes = 0;
};

[[nodiscard]] Parallelism parallelism_of(std::span<const trace::Period> periods);

/// Adds a share of what other processes did at the same time.
void add_beside(trace::Period& period, const trace::Period& other, double share);

}  // namespace skelcast::skeleton
