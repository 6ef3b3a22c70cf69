#include "core/time.hpp"

#include <fmt/chrono.h>

#include <algorithm>

namespace skelcast::core {

Instant now() { return std::chrono::floor<std::chrono::seconds>(std::chrono::system_clock::now()); }

std::string format_duration(Seconds duration) {
  const Seconds representable = std::clamp(duration, Seconds{0}, Seconds{1e15});
  const auto whole = std::chrono::round<std::chrono::seconds>(representable);
  const auto days = std::chrono::floor<std::chrono::days>(whole);
  const std::string clock = fmt::format("{:%H:%M:%S}", whole - days);
  return days.count() == 0 ? clock : fmt::format("{}-{}", days.count(), clock);
}

std::string format_instant(Instant instant) {
  return fmt::format("{:%Y-%m-%dT%H:%M:%S}", fmt::localtime(instant.time_since_epoch().count()));
}

}  // namespace skelcast::core
