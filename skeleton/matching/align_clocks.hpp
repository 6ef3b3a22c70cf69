// Puts the calls of all ranks in causal order, although their clocks differ and drift.
#pragma once

#include "skeleton/matching/run.hpp"

namespace skelcast::skeleton::matching {

/// Afterwards no call ends before a call that it depends on starts, so sorting by time gives a causal order.
/// Computation keeps its length, and the run starts at time zero. Needs the meetings, and sets their times.
void align_clocks(Run& run);

}  // namespace skelcast::skeleton::matching
