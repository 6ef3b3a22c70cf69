// What a probe may cost, and how much of a run the windows may therefore hold.
#pragma once

#include <chrono>

namespace skelcast::skeleton {

/// The whole probe, launch included: a quarter of a run of a few seconds, 2% of a minute,
/// 1% from two minutes up, and never over 30 s.
[[nodiscard]] std::chrono::nanoseconds probe_budget(std::chrono::nanoseconds run);

/// The traced time that all windows together may cover, so that a launch, a warm-up and a whole pass
/// fit the probe budget with room to spare. A run too short for that still gets 150 ms.
[[nodiscard]] std::chrono::nanoseconds window_budget(std::chrono::nanoseconds run);

}  // namespace skelcast::skeleton
