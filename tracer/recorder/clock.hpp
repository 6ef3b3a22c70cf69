// The recorder's time. Calls are stamped in ticks, which are cheap, and converted afterwards.
#pragma once

#include <ctime>

#include "core/this_process.hpp"
#include "tracer/recorder/types.hpp"

namespace skelcast::tracer {

/// Cycles of the time-stamp counter of x86 where the kernel trusts it, and otherwise nanoseconds.
using Ticks = std::int64_t;

[[nodiscard]] inline Duration to_duration(const timespec& time) {
  return std::chrono::seconds{time.tv_sec} + Duration{time.tv_nsec};
}

/// Starts at the wall clock's time and then follows the monotonic clock, so that it never steps.
class Clock {
 public:
  Clock();

  /// Safe on any thread. The other members need the recorder's lock.
  [[nodiscard]] Ticks ticks() const {
#if defined(__x86_64__)
    if (use_cycles_) return static_cast<Ticks>(__builtin_ia32_rdtsc());
#endif
    return core::read_clock(CLOCK_MONOTONIC).count();
  }

  /// Good for ticks near the last synchronisation.
  [[nodiscard]] Time time_at(Ticks ticks) const { return latest_.time + length_of(ticks - latest_.ticks); }

  [[nodiscard]] Duration length_of(Ticks ticks) const {
    return Duration{static_cast<std::int64_t>(static_cast<double>(ticks) * nanoseconds_per_tick_)};
  }

  [[nodiscard]] Ticks ticks_in(Duration length) const {
    return static_cast<Ticks>(static_cast<double>(length.count()) / nanoseconds_per_tick_);
  }

  /// Compares the ticks with the kernel's clock again, and returns the time.
  Time synchronise();

 private:
  struct Reading {
    Ticks ticks = 0;
    Time time;
  };

  [[nodiscard]] Reading read_both() const;

  bool use_cycles_;
  Time boot_;
  Reading first_;
  Reading latest_;
  double nanoseconds_per_tick_ = 1;
};

}  // namespace skelcast::tracer
