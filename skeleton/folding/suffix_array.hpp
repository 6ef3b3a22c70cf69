// The suffix array of a sequence of events.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

namespace skelcast::skeleton::folding {

/// One kind of event. Symbols should be small numbers: the work grows with the bytes that the largest needs.
using Symbol = std::uint32_t;

/// An index into a sequence of symbols.
using Position = std::uint32_t;

/// The starts of all suffixes, in lexicographic order. Throws std::length_error past 2^28 symbols.
[[nodiscard]] std::vector<Position> suffix_array(std::span<const Symbol> text);

}  // namespace skelcast::skeleton::folding
