// Keeps a wide run's skeleton small. Thousands of ranks that do the same thing differ mostly by noise in
// their compute times, and noise does not compress.
#pragma once

#include <vector>

#include "skeleton/skeleton.hpp"

namespace skelcast::skeleton::windows {

/// Runs up to this wide keep every rank's own times.
inline constexpr Rank kWidestWithOwnTimings = 64;

/// Gives each rank the compute phases of a typical rank among those that take the same steps and are about
/// as busy. A rank keeps its own if no other's total is within a tenth of the window's length.
/// Each window keeps the length of its critical path.
/// `busyness` is each rank's compute time over the whole run, in any unit.
void share_timings(std::vector<Window>& windows, const std::vector<double>& busyness);

}  // namespace skelcast::skeleton::windows
