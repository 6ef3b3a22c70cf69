// Keeps the program's pauses between flushes, which sampling would squeeze out. Pure.
//
// A storage device or a write throttle recovers while the program computes. Flushes replayed back to back
// find it still busy, and each then takes longer than it would in the run.
#pragma once

#include <cstdint>
#include <vector>

#include "core/time.hpp"
#include "skeleton/skeleton.hpp"

namespace skelcast::replayer {

class FlushPacer {
 public:
  explicit FlushPacer(const skeleton::Skeleton& skeleton);

  /// How long to idle, off the clock, before this window starts.
  [[nodiscard]] core::Seconds rest_before(std::uint32_t window, core::Seconds now) const;

  void record(std::uint32_t window, core::Seconds took, core::Seconds now);

 private:
  std::vector<bool> flushes_;     ///< By window.
  core::Seconds usual_pause_{0};  ///< In the run, from one window that flushes to the next.
  core::Seconds rested_at_{0};
};

}  // namespace skelcast::replayer
