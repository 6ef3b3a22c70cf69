// A long run's trace keeps only stretches of it, which can miss a rare large operation or make it look
// common. The tracer's totals and examples cover the whole run, and put both right.
#pragma once

#include <vector>

#include "skeleton/sampling/slices.hpp"

namespace skelcast::skeleton::sampling {

/// For each heavy size class that is in no slice, stages its examples after the end of the run, as calls,
/// meetings and a slice of their own.
void stage_missed_operations(matching::Run& run, std::vector<Slice>& slices);

/// Sets the expansions of measured slices so that they add up to the run's totals. Returns the largest miss
/// that remains, as a share of the run's time on a target that is short of the resource concerned.
[[nodiscard]] double expand_to_totals(const matching::Run& run, std::vector<Slice>& slices);

}  // namespace skelcast::skeleton::sampling
