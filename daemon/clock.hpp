// The daemon's only way to the time, so that a test can run a day in a second.
#pragma once

#include "core/time.hpp"

namespace skelcast::daemon {

class Clock {
 public:
  Clock() = default;
  Clock(const Clock&) = delete;
  Clock& operator=(const Clock&) = delete;
  virtual ~Clock() = default;

  [[nodiscard]] virtual core::Instant now() const { return core::now(); }
  /// It never jumps.
  [[nodiscard]] virtual core::Seconds uptime() const {
    return std::chrono::steady_clock::now().time_since_epoch();
  }
};

}  // namespace skelcast::daemon
