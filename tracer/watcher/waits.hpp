// Tells apart the time in which a program's instructions flowed, and the time in which they waited. Samples
// measure time, so without this a slow loop would be taken for one that executes a lot. Pure.
#pragma once

#include <cstdint>
#include <map>
#include <span>
#include <vector>

#include "tracer/watcher/sample.hpp"

namespace skelcast::watcher {

/// A sample, and the size of the working set that it waited for. Zero for none.
struct SizedSample : Sample {
  std::uint64_t working_set_bytes = 0;
  /// Its code runs too rarely to stay in the first cache.
  bool is_cold = false;
};

/// No size is taken to be larger than `resident_bytes`.
[[nodiscard]] std::vector<SizedSample> with_working_sets(std::span<const Sample> samples,
                                                         std::uint64_t resident_bytes);

/// Counted in samples.
struct TimeByCause {
  std::map<std::uint64_t, double> memory_waits;
  double code_waits = 0;
  double short_waits = 0;
  std::map<CodeAddress, double> flowing;
};

[[nodiscard]] TimeByCause split_by_cause(std::span<const SizedSample> samples);

}  // namespace skelcast::watcher
