// Folds a sequence of events into nested loops, without loss.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "skeleton/folding/suffix_array.hpp"

namespace skelcast::skeleton::folding {

/// One line of a folded sequence: an event, or a loop over the `body_lines` lines that follow it.
struct Line {
  std::uint32_t value = 0;  ///< The event's symbol, or the loop's trip count.
  std::uint32_t body_lines = 0;

  [[nodiscard]] bool is_loop() const { return body_lines > 0; }
  bool operator==(const Line&) const = default;
};

/// Longer repeats are folded first, so that outer loops come out as they were written. O(n log n).
[[nodiscard]] std::vector<Line> fold(std::span<const Symbol> text);

/// For each event of the original sequence, the line that stands for it. This is what ties sizes and times,
/// which are kept apart, to the structure.
[[nodiscard]] std::vector<std::uint32_t> lines_of_events(std::span<const Line> lines);

}  // namespace skelcast::skeleton::folding
