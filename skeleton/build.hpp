// Turns the trace of one MPI launch into a validated skeleton.
#pragma once

#include <chrono>
#include <cstdint>
#include <filesystem>
#include <optional>

#include "skeleton/skeleton.hpp"
#include "trace/trace.hpp"

namespace skelcast::skeleton {

struct BuildOptions {
  /// The traced time that the windows may cover together. By default, `window_budget` of the run.
  std::optional<std::chrono::nanoseconds> window_time{};
  /// The same trace and seed give the same skeleton.
  std::uint64_t seed = 1;
};

/// Throws std::runtime_error, naming the rank or file, when a trace is missing, damaged or past the limits.
[[nodiscard]] Skeleton build_skeleton(const std::filesystem::path& launch_directory,
                                      const BuildOptions& options = {});

/// The same for a trace that is already in memory.
[[nodiscard]] Skeleton build_skeleton(const trace::Trace& trace, const BuildOptions& options = {});

}  // namespace skelcast::skeleton
