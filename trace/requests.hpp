// Completes non-blocking operations with what the tracer learned only when they finished.
#pragma once

#include <vector>

#include "trace/event.hpp"

namespace skelcast::trace {

/// Turns one rank's events as stored into events as RankTrace promises them:
/// - an operation stated again before its wait is merged into its first statement, or moved back to its time;
/// - a receive that never matched, and a wait for an operation that was not kept, become Operation::none;
/// - receives on one channel are numbered in the order of posting, in which MPI matches them.
/// Events that already keep those promises are unchanged.
void resolve_requests(std::vector<Event>& events);

}  // namespace skelcast::trace
