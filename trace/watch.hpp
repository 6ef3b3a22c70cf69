// What was seen from outside of one tree of processes: a job step on one node, or a recorded command.
#pragma once

#include <chrono>
#include <cstdint>
#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

#include "core/job/seen_files.hpp"
#include "trace/code_mix.hpp"
#include "trace/course.hpp"

namespace skelcast::trace {

/// Begins the name of a watch's file in a trace directory.
inline constexpr const char* kWatchPrefix = "watch.";
inline constexpr std::size_t kMaxPeriods = 128;
inline constexpr std::size_t kMaxWatchedPrograms = 16;

/// One of the stretches of time that follow each other from the start of the watch to its end.
struct Period {
  std::chrono::nanoseconds length{};
  std::chrono::nanoseconds cpu_time{};
  /// For how long some thread was running or ready to, and that time summed over the threads.
  std::chrono::nanoseconds busy{};
  std::chrono::nanoseconds thread_time{};
  /// For how long none was, while one waited for a device.
  std::chrono::nanoseconds device_wait{};
  /// To and from storage, so without pipes and what the page cache already held.
  std::uint64_t read_bytes = 0;
  std::uint64_t written_bytes = 0;
  std::uint64_t resident_bytes = 0;  ///< The most.
  /// Through any descriptor, which depends on no cache.
  std::uint64_t bytes_in = 0;
  std::uint64_t bytes_out = 0;
  CodeCounts code{};

  bool operator==(const Period&) const = default;
};

/// All processes of one executable that did, or did not, load an MPI library.
struct WatchedProgram {
  std::string name;
  bool loaded_mpi = false;
  std::chrono::nanoseconds cpu_time{};
  /// Since the start of the watch.
  std::chrono::nanoseconds first_seen{};
  std::chrono::nanoseconds last_seen{};
  /// Without the time inside MPI. Empty where addresses could not be sampled.
  CodeMix mix;

  bool operator==(const WatchedProgram&) const = default;
};

struct Watch {
  std::string host;
  std::chrono::sys_time<std::chrono::nanoseconds> start;
  std::vector<Period> periods;
  /// By falling CPU time.
  std::vector<WatchedProgram> programs;
  /// Why addresses were not sampled. Empty if they were.
  std::string not_sampled;
  /// A file in the working directory was read, and then written while the watch lasted.
  bool input_was_edited = false;
  /// The step was still running. Only the periods are given then.
  bool is_partial = false;
  core::SeenFiles files{};

  bool operator==(const Watch&) const = default;

  [[nodiscard]] std::chrono::nanoseconds length() const;
  [[nodiscard]] std::chrono::nanoseconds cpu_time() const;
};

[[nodiscard]] std::string encode(const Watch& watch);

/// Throws core::FormatError on bytes that are damaged, newer or past the limits.
[[nodiscard]] Watch decode_watch(std::string_view bytes);

/// Those in a trace directory, earliest first. Throws when one is damaged, or there are over 1,024.
[[nodiscard]] std::vector<Watch> read_watches(const std::filesystem::path& trace_directory);

}  // namespace skelcast::trace
