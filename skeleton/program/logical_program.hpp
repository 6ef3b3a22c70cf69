// All ranks' calls as one program with folded loops and relative peers. It is for people, and for scaling
// to other rank counts; a replay needs only the windows.
#pragma once

#include <chrono>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "skeleton/program/pattern.hpp"
#include "skeleton/program/rank_runs.hpp"

namespace skelcast::skeleton {

/// The `call` of a line that stands for events which the tracer did not keep, or for minor statements.
inline constexpr std::string_view kElidedCalls = "...";

/// One line of the program: a call, or the head of a loop whose body is the deeper lines that follow.
struct Statement {
  std::uint32_t depth = 0;
  std::uint32_t rank_set = 0;  ///< Who runs it: an index into LogicalProgram::rank_sets.
  std::string call;            ///< Such as "MPI_Send". Empty for a loop.
  RelativePeer peer{};

  /// Loops: the trip count, which may differ between the ranks that were merged.
  std::uint64_t fewest_trips = 0;
  std::uint64_t most_trips = 0;

  /// Calls: taken over all of their executions.
  std::uint64_t fewest_bytes = 0;
  std::uint64_t most_bytes = 0;
  std::chrono::nanoseconds mean_compute_before{};

  [[nodiscard]] bool is_loop() const { return call.empty(); }
  bool operator==(const Statement&) const = default;
};

struct LogicalProgram {
  std::vector<Statement> statements;
  std::vector<std::vector<RankRun>> rank_sets;
  std::uint64_t folded_calls = 0;        ///< How many of the trace's events it stands for, over all ranks.
  std::uint64_t omitted_statements = 0;  ///< The least costly of a program too irregular to keep whole.

  bool operator==(const LogicalProgram&) const = default;
};

}  // namespace skelcast::skeleton
