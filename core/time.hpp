// Durations and instants, and how Slurm's tools write them.
#pragma once

#include <chrono>
#include <string>

namespace skelcast::core {

using Seconds = std::chrono::duration<double>;

/// Wall-clock time at the resolution of Slurm's records.
using Instant = std::chrono::sys_seconds;

[[nodiscard]] Instant now();

/// `[D-]HH:MM:SS`, rounded to the second, as sacct prints it.
[[nodiscard]] std::string format_duration(Seconds duration);

/// `YYYY-MM-DDTHH:MM:SS` in local time, as sacct prints it.
[[nodiscard]] std::string format_instant(Instant instant);

}  // namespace skelcast::core
