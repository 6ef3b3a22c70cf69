// The shape of a run's communication, and peers as positions relative to a rank within that shape.
// A pattern can be refitted to another rank count, which is how regular programs are scaled.
#pragma once

#include <array>
#include <compare>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "skeleton/operation.hpp"

namespace skelcast::skeleton {

enum class PatternKind : std::uint8_t {
  independent,  ///< Next to no communication.
  collectives,  ///< Broadcasts, reductions and the like, with few messages.
  pair,         ///< Two ranks that exchange messages: too few to tell a shape.
  ring,         ///< One dimension; a chain when it is not periodic.
  stencil_2d,
  stencil_3d,
  all_to_all,
  master_workers,
  irregular,
};

/// Ranks lie on a grid: rank = x + extents[0] * (y + extents[1] * z). Without a stencil it is one row.
struct Pattern {
  PatternKind kind = PatternKind::independent;
  std::array<Rank, 3> extents{1, 1, 1};
  bool periodic = true;
  Rank master = 0;  ///< For master_workers.

  bool operator==(const Pattern&) const = default;
};

/// A peer as any rank would name it.
struct RelativePeer {
  enum class Kind : std::uint8_t { none, offset, master, any_worker };

  Kind kind = Kind::none;
  std::array<Rank, 3> offset{};  ///< Steps along the grid; the short way round when it is periodic.

  auto operator<=>(const RelativePeer&) const = default;
};

[[nodiscard]] RelativePeer relative_peer(const Pattern& pattern, Rank rank, Rank peer);

/// Returns nothing beyond the edge of a grid that is not periodic, and for "any worker".
[[nodiscard]] std::optional<Rank> resolve_peer(const Pattern& pattern, Rank rank, const RelativePeer& peer);

/// The same shape on another number of ranks, its grid as near to a cube as that number allows.
/// Returns nothing for an irregular pattern.
[[nodiscard]] std::optional<Pattern> with_ranks(const Pattern& pattern, Rank ranks);

/// Such as "stencil_3d".
[[nodiscard]] std::string_view name_of(PatternKind kind);

/// Such as "3-D stencil on a periodic 4 x 4 x 4 grid".
[[nodiscard]] std::string to_string(const Pattern& pattern);

}  // namespace skelcast::skeleton
