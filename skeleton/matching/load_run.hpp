// Reads a launch one rank at a time into the builder's packed form.
#pragma once

#include <cstddef>
#include <functional>

#include "skeleton/matching/run.hpp"

namespace skelcast::skeleton::matching {

/// Gives the trace of any rank, or throws.
using RankReader = std::function<trace::RankTrace(Rank)>;

/// About a gigabyte.
inline constexpr std::size_t kMostLoadedCalls = 12'000'000;

/// A launch with more than `most_calls` events is thinned to the same stretches of time on every rank.
/// Throws std::runtime_error, naming the rank, when the ranks do not form one launch.
[[nodiscard]] Run load_run(const RankReader& read, std::size_t most_calls = kMostLoadedCalls);

}  // namespace skelcast::skeleton::matching
