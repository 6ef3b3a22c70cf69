// Runs an MPI program untraced, under Skelcast's tracer or under EZTrace, in a directory of its own.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "tests/support/places.hpp"
#include "tests/support/shell.hpp"
#include "trace/trace.hpp"

namespace skelcast::tracer_bench {

/// `monitor` counts every marker that there is, which is the most that any model asks for.
enum class Tool : std::uint8_t { none, skelcast, monitor, eztrace };

/// Ranks bound to cores, as in production.
[[nodiscard]] std::string launcher(int ranks = 2);

/// The command line of one of load.c's loops.
[[nodiscard]] std::string load(const std::string& loop, std::int64_t turns);

[[nodiscard]] double median(std::vector<double> values);

class Launch {
 public:
  /// Runs `preparation`, then times the program, whose output goes to the file `output`. Throws if either
  /// fails.
  Launch(Tool tool, const std::string& program, const std::string& preparation = "true", int ranks = 2);

  [[nodiscard]] double seconds() const { return seconds_; }

  /// Runs a command in the launch's directory.
  [[nodiscard]] test::Finished run(const std::string& command) const;

  /// What a loop of load.c printed.
  [[nodiscard]] double nanoseconds_a_turn() const;
  [[nodiscard]] double peak_resident_mebibytes() const;

  /// Of all ranks, by either tool.
  [[nodiscard]] double trace_mebibytes() const;

  [[nodiscard]] trace::Trace trace() const;

 private:
  test::TemporaryDirectory directory_;
  double seconds_ = 0;
};

}  // namespace skelcast::tracer_bench
