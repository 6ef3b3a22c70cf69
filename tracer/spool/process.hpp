// What /proc says about this process. Whatever a kernel does not offer reads as zero.
#pragma once

#include <sys/types.h>

#include <cstdlib>
#include <filesystem>
#include <map>
#include <optional>
#include <string>

#include "tracer/recorder/types.hpp"

namespace skelcast::tracer {

/// Empty when it is not set.
[[nodiscard]] inline std::string_view variable(const char* name) {
  const char* value = secure_getenv(name);
  return value == nullptr ? "" : value;
}

/// The first page of one of the kernel's files, or nothing.
[[nodiscard]] std::string read_if_offered(const std::string& path);

/// The word at `position` among those that spaces separate, as a number.
[[nodiscard]] std::int64_t number_in(std::string_view text, int position);

/// In place of current_path(), which would free into the tracer's heap what libc allocated on the program's.
[[nodiscard]] std::filesystem::path working_directory();

[[nodiscard]] Duration process_age();
[[nodiscard]] std::uint64_t peak_resident_bytes();

/// How long the main thread has been ready to run without running.
[[nodiscard]] Duration run_queue_delay();

/// Starts a working-set sample. False when the kernel does not allow it.
[[nodiscard]] bool clear_referenced_bits();
[[nodiscard]] std::uint64_t referenced_bytes();

/// Counts the threads that work, which OMP_NUM_THREADS does not tell: a program may ignore it, and libraries
/// keep idle pools. The thread that uses this is left out.
class ThreadCensus {
 public:
  ThreadCensus();

  /// The most that have been seen to work since construction.
  [[nodiscard]] int count_working();

 private:
  std::map<pid_t, Duration> cpu_at_start_;
  int most_ = 1;
};

}  // namespace skelcast::tracer
