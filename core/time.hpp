// Durations and instants, and how Slurm's tools write them.
#pragma once

#include <chrono>
#include <cstdint>
#include <string>

namespace skelcast::core {

using Seconds = std::chrono::duration<double>;

/// Wall-clock time at the resolution of Slurm's records.
using Instant = std::chrono::sys_seconds;

[[nodiscard]] Instant now();

/// Seconds since 1970.
[[nodiscard]] inline std::int64_t unix_time(Instant instant) { return instant.time_since_epoch().count(); }
[[nodiscard]] inline Instant instant_at(std::int64_t seconds) {
  return Instant{std::chrono::seconds{seconds}};
}

/// `[D-]HH:MM:SS`, rounded to the second, as sacct prints it.
[[nodiscard]] std::string format_duration(Seconds duration);

/// `YYYY-MM-DDTHH:MM:SS` in local time, as sacct prints it.
[[nodiscard]] std::string format_instant(Instant instant);

}  // namespace skelcast::core
