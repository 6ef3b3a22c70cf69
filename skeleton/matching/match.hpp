// Finds the whole communications of a run: each send with its receive, and each collective's members.
#pragma once

#include "skeleton/matching/run.hpp"

namespace skelcast::skeleton::matching {

/// Fills in the run's meetings, but for their times. A call whose partner was not kept gets no meeting.
/// It goes by the tracer's sequence numbers, so it needs neither clocks nor the events in between.
void match_calls(Run& run);

}  // namespace skelcast::skeleton::matching
