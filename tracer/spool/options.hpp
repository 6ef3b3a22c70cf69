// What the environment tells the tracer. Nonsense takes the default, silently: the job's output is not ours.
#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <string>

namespace skelcast::tracer {

enum class CounterChoice : std::uint8_t { where_offered, papi, off };

struct Options {
  std::filesystem::path trace_directory;  ///< Absolute, since the program may change its directory.
  std::string launch_name;                ///< The same on every rank of a launch, and on no other launch.
  std::size_t budget = 0;                 ///< In entries.
  CounterChoice counters = CounterChoice::where_offered;
};

/// Call after MPI_Init, which adds to the environment.
[[nodiscard]] Options read_options(int ranks);

/// 14 MiB a rank with the heavy examples, and less in a launch so wide that the skeleton builder could not
/// hold it all.
[[nodiscard]] std::size_t default_budget(int ranks);

}  // namespace skelcast::tracer
