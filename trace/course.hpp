// How a run went on: its CPU time, the counts of its markers and where its samples fell, at up to 256
// moments. Pure.
#pragma once

#include <array>
#include <chrono>
#include <cstdint>
#include <map>
#include <vector>

#include "core/markers.hpp"

namespace skelcast::trace {

inline constexpr std::size_t kMaxMilestones = 256;

/// Samples, counted by a hash of the page of code that each fell in. The phases of a program differ in that.
using CodeCounts = std::array<std::uint32_t, 16>;

[[nodiscard]] CodeCounts sum_of(CodeCounts one, const CodeCounts& other);
[[nodiscard]] CodeCounts counted_since(const CodeCounts& earlier, CodeCounts later);

/// All since the start of the run.
struct Milestone {
  std::chrono::nanoseconds time{};
  std::chrono::nanoseconds cpu_time{};
  /// Without those that are zero.
  std::map<core::Marker, std::uint64_t> counts;
  CodeCounts code{};

  bool operator==(const Milestone&) const = default;

  [[nodiscard]] std::uint64_t count_of(core::Marker marker) const {
    const auto found = counts.find(marker);
    return found == counts.end() ? 0 : found->second;
  }
};

/// Time rises, and nothing falls.
using Course = std::vector<Milestone>;

/// Passes over a milestone that is not later than the last. A full course first loses every second one.
void extend(Course& course, Milestone next);

}  // namespace skelcast::trace
