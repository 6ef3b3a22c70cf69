// What the environment tells the tracer. Nonsense takes the default, silently: the job's output is not ours.
#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>

#include "core/markers.hpp"

namespace skelcast::tracer {

enum class CounterChoice : std::uint8_t { kernel, papi, off };

struct Options {
  std::filesystem::path trace_directory;  ///< Absolute, since the program may change its directory.
  std::string launch_name;                ///< The same on every rank of a launch, and on no other launch.
  std::size_t budget = 0;                 ///< In entries.
  CounterChoice counters = CounterChoice::kernel;
  core::Markers markers = 0;  ///< With any, the launch is monitored in place of being traced.
};

/// Call after MPI_Init, which adds to the environment. Nothing when tracing is not asked for, memory is
/// too tight for it, or this rank has nothing to count.
[[nodiscard]] std::optional<Options> read_options(int rank, int ranks);

}  // namespace skelcast::tracer
