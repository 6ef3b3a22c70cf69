// Where this process runs, and its clocks.
#pragma once

#include <unistd.h>

#include <array>
#include <chrono>
#include <climits>
#include <ctime>
#include <string>

namespace skelcast::core {

[[nodiscard]] inline std::string host_name() {
  std::array<char, HOST_NAME_MAX + 1> name{};
  ::gethostname(name.data(), HOST_NAME_MAX);
  return name.data();
}

[[nodiscard]] inline std::chrono::nanoseconds read_clock(clockid_t clock) {
  timespec now{};
  ::clock_gettime(clock, &now);
  return std::chrono::seconds{now.tv_sec} + std::chrono::nanoseconds{now.tv_nsec};
}

}  // namespace skelcast::core
