// Runs real MPI programs under the tracer, and checks what holds of every whole trace.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "tests/support/places.hpp"
#include "tests/support/shell.hpp"
#include "tests/tracer/mpis.hpp"
#include "trace/reader.hpp"

namespace skelcast::test {

[[nodiscard]] std::string preload_path();

/// The variable that turns tracing on as the docs have a user do it, for Workspace::traced().
[[nodiscard]] std::string by_hand();

/// A file built from tests/tracer/programs, as a shell word.
[[nodiscard]] std::string test_program(std::string_view name);

/// A command that runs one scenario of the C program under Open MPI.
[[nodiscard]] std::string scenario(std::string_view name, int ranks = 2);

/// A working directory, with a trace directory inside it.
class Workspace {
 public:
  /// `variables`, such as "A=1", come after the two that turn tracing on, and so can override them.
  [[nodiscard]] Finished traced(const std::string& command, const std::string& variables = "") const;
  [[nodiscard]] Finished untraced(const std::string& command) const;

  /// Requires the same output and exit status traced as untraced, and returns those.
  Finished require_unchanged(const std::string& command, const std::string& variables = "") const;

  /// Requires that the command succeeds.
  [[nodiscard]] trace::Trace trace_of(const std::string& command, const std::string& variables = "") const;

  [[nodiscard]] std::vector<std::filesystem::path> launches() const;
  [[nodiscard]] trace::Trace only_launch() const;

  Mpi mpi;  ///< Decides the way in.
  TemporaryDirectory directory;
};

[[nodiscard]] std::vector<trace::Event> events_of(const trace::RankTrace& rank, trace::Operation operation);

/// Every send has its receive, of the same size; every collective has all its members; every wait its
/// request.
void check_that_ranks_agree(const trace::Trace& whole);

}  // namespace skelcast::test
