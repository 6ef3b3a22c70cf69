// Calibrates ticks against the kernel's clock.
#include "tracer/recorder/clock.hpp"

#include <sys/prctl.h>

#include <system_error>

#include "core/files.hpp"
#include "core/this_process.hpp"

namespace skelcast::tracer {
namespace {

/// The kernel uses the counter only when it runs evenly, and alike on every core.
bool kernel_trusts_cycle_counter() {
  if (int state = 0; prctl(PR_GET_TSC, &state) == 0 && state != PR_TSC_ENABLE) return false;
  try {
    return core::read_file("/sys/devices/system/clocksource/clocksource0/current_clocksource", 1U << 16U) ==
           "tsc\n";
  } catch (const std::system_error&) {
    return false;
  }
}

}  // namespace

Clock::Clock()
    : use_cycles_{kernel_trusts_cycle_counter()},
      boot_{core::read_clock(CLOCK_REALTIME) - core::read_clock(CLOCK_MONOTONIC)},
      first_{read_both()} {
  // Enough for a rate good to 0.1%. Every later synchronisation improves it.
  constexpr std::chrono::microseconds kCalibration{50};
  while (synchronise() - first_.time < kCalibration) continue;
}

Time Clock::synchronise() {
  latest_ = read_both();
  if (use_cycles_ && latest_.ticks > first_.ticks && latest_.time > first_.time) {
    nanoseconds_per_tick_ = static_cast<double>((latest_.time - first_.time).count()) /
                            static_cast<double>(latest_.ticks - first_.ticks);
  }
  return latest_.time;
}

Clock::Reading Clock::read_both() const {
  // A thread that is preempted between the two clocks would pair readings that are milliseconds apart.
  constexpr Ticks kUndisturbed = 4096;
  constexpr int kAttempts = 4;
  Reading reading;
  for (int attempt = 0; attempt < kAttempts; ++attempt) {
    const Ticks before = ticks();
    reading.time = boot_ + core::read_clock(CLOCK_MONOTONIC);
    reading.ticks = ticks();
    if (reading.ticks - before < kUndisturbed) break;
  }
  return reading;
}

}  // namespace skelcast::tracer
