// The moments at which all ranks start to keep events, chosen without a word between them.
//
// At level n, time is cut into cells of 2^n times about 4 ms, and each cell has one anchor at a pseudo-random
// place, so that a periodic program is not always caught in the same phase. A cell's anchor is that of one of
// its halves, so raising the level only removes anchors, and ranks at different levels still share some.
#pragma once

#include "tracer/recorder/types.hpp"

namespace skelcast::tracer {

class AnchorLevel {
 public:
  /// The lowest level at which `elapsed` spans at most `cells` cells.
  [[nodiscard]] static AnchorLevel spanning(Duration elapsed, std::size_t cells) {
    AnchorLevel level;
    while (static_cast<std::uint64_t>(elapsed.count()) >> level.cell_bits_ >= cells) ++level.cell_bits_;
    return level;
  }

  [[nodiscard]] bool has(Time anchor) const { return anchor_of(cell_holding(anchor)) == anchor; }

  [[nodiscard]] Time first_after(Time time) const {
    const Time in_same_cell = anchor_of(cell_holding(time));
    return in_same_cell > time ? in_same_cell : anchor_of(cell_holding(time) + 1);
  }

  bool operator==(const AnchorLevel&) const = default;

 private:
  static constexpr unsigned kFinestCellBits = 22;

  [[nodiscard]] std::uint64_t cell_holding(Time time) const {
    return static_cast<std::uint64_t>(time.time_since_epoch().count()) >> cell_bits_;
  }

  [[nodiscard]] Time anchor_of(std::uint64_t cell) const {
    for (unsigned bits = cell_bits_; bits > kFinestCellBits; --bits) cell = 2 * cell + mix(bits, cell) % 2;
    const std::uint64_t within = mix(kFinestCellBits, cell) % (std::uint64_t{1} << kFinestCellBits);
    return Time{Duration{(cell << kFinestCellBits) + within}};
  }

  unsigned cell_bits_ = kFinestCellBits;
};

}  // namespace skelcast::tracer
