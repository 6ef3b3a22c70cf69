// From a matched and aligned run to its weighted windows.
#pragma once

#include <chrono>
#include <cstdint>

#include "skeleton/matching/run.hpp"

namespace skelcast::skeleton::windows {

/// Sets the skeleton's windows, strata, communicators, files and total CPU time. A sampled run gains calls
/// after its end, which stand for rare operations. Returns the largest miss of a whole-run total, as a share
/// of the time on a target that is short of the resource concerned.
[[nodiscard]] double sample_windows(matching::Run& run, std::chrono::nanoseconds window_time,
                                    std::uint64_t seed, Skeleton& skeleton);

/// Whether the run's calls are all that it made.
[[nodiscard]] bool is_complete(const matching::Run& run);

}  // namespace skelcast::skeleton::windows
