// Runs a program with one user's rights and no more, under limits of memory and time.
#pragma once

#include <chrono>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "core/ids.hpp"

namespace skelcast::core {

struct Command {
  /// The program's full path comes first.
  std::vector<std::string> words;
  /// `NAME=value`. Nothing is inherited.
  std::vector<std::string> environment{};
};

struct ProcessLimits {
  std::chrono::seconds time{300};
  std::uint64_t memory_bytes = std::uint64_t{8} << 30;
  /// Of its output, and of any file that it writes.
  std::uint64_t output_bytes = std::uint64_t{512} << 20;
};

/// Feeds `input` to the program and returns its stdout. It gets none of the
/// daemon's descriptors. Throws when it fails or passes a limit, with the start of its stderr.
[[nodiscard]] std::string run_as(UserId user, const Command& command, std::string_view input,
                                 const ProcessLimits& limits);

}  // namespace skelcast::core
