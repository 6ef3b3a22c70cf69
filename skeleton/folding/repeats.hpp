// Finds every primitive tandem repeat of a sequence in O(n log n).
#pragma once

#include <compare>
#include <span>
#include <vector>

#include "skeleton/folding/suffix_array.hpp"

namespace skelcast::skeleton::folding {

/// [begin, end) holds at least two whole periods, has no shorter period, and cannot be extended.
struct Repeat {
  Position begin = 0;
  Position end = 0;
  Position period = 0;

  auto operator<=>(const Repeat&) const = default;
};

/// Each repeat once, in no particular order. Long periods are compared by a 61-bit fingerprint, so a caller
/// that must be exact checks the repeats that it uses.
[[nodiscard]] std::vector<Repeat> find_repeats(std::span<const Symbol> text);

}  // namespace skelcast::skeleton::folding
