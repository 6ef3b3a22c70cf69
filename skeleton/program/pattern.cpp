#include "skeleton/program/pattern.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace skelcast::skeleton {
namespace {

using GridPoint = std::array<Rank, 3>;

GridPoint point_of(const Pattern& pattern, Rank rank) {
  const auto [width, depth, height] = pattern.extents;
  return {rank % width, rank / width % depth, rank / width / depth};
}

/// Splits `ranks` into three factors, or two, that are as alike as they can be. Largest first.
GridPoint squarest_grid(Rank ranks, bool three_dimensions) {
  GridPoint best{ranks, 1, 1};
  const Rank tallest = three_dimensions ? ranks : 1;
  for (Rank height = 1; height <= tallest && height * height * height <= ranks; ++height) {
    for (Rank depth = height; depth * depth * height <= ranks; ++depth) {
      if (ranks % (depth * height) != 0) continue;
      const Rank width = ranks / (depth * height);
      if (width + depth + height < best[0] + best[1] + best[2]) best = {width, depth, height};
    }
  }
  return best;
}

}  // namespace

RelativePeer relative_peer(const Pattern& pattern, Rank rank, Rank peer) {
  if (pattern.kind == PatternKind::master_workers) {
    return {.kind = peer == pattern.master ? RelativePeer::Kind::master : RelativePeer::Kind::any_worker};
  }
  const GridPoint here = point_of(pattern, rank);
  const GridPoint there = point_of(pattern, peer);
  RelativePeer relative{.kind = RelativePeer::Kind::offset};
  for (std::size_t axis = 0; axis < here.size(); ++axis) {
    const Rank extent = pattern.extents.at(axis);
    Rank steps = there.at(axis) - here.at(axis);
    if (pattern.periodic) {
      steps = (steps + extent) % extent;
      if (2 * steps > extent) steps -= extent;
    }
    relative.offset.at(axis) = steps;
  }
  return relative;
}

std::optional<Rank> resolve_peer(const Pattern& pattern, Rank rank, const RelativePeer& peer) {
  if (peer.kind == RelativePeer::Kind::master) return pattern.master;
  if (peer.kind != RelativePeer::Kind::offset) return std::nullopt;
  GridPoint point = point_of(pattern, rank);
  for (std::size_t axis = 0; axis < point.size(); ++axis) {
    const Rank extent = pattern.extents.at(axis);
    Rank& place = point.at(axis);
    place += peer.offset.at(axis);
    if (pattern.periodic) place = (place % extent + extent) % extent;
    if (place < 0 || place >= extent) return std::nullopt;
  }
  return point[0] + pattern.extents[0] * (point[1] + pattern.extents[1] * point[2]);
}

std::optional<Pattern> with_ranks(const Pattern& pattern, Rank ranks) {
  if (pattern.kind == PatternKind::irregular || ranks < 1) return std::nullopt;
  Pattern scaled = pattern;
  scaled.extents = {ranks, 1, 1};
  scaled.master = std::min(pattern.master, ranks - 1);
  if (pattern.kind == PatternKind::stencil_2d || pattern.kind == PatternKind::stencil_3d) {
    scaled.extents = squarest_grid(ranks, pattern.kind == PatternKind::stencil_3d);
  }
  if (pattern.kind == PatternKind::pair && ranks > 2) scaled.kind = PatternKind::ring;
  return scaled;
}

std::string_view name_of(PatternKind kind) {
  constexpr std::array kNames{"independent", "collectives", "pair",           "ring",     "stencil_2d",
                              "stencil_3d",  "all_to_all",  "master_workers", "irregular"};
  return kNames.at(static_cast<std::size_t>(kind));
}

std::string to_string(const Pattern& pattern) {
  const auto [width, depth, height] = pattern.extents;
  const std::string_view edges = pattern.periodic ? "periodic " : "";
  switch (pattern.kind) {
    case PatternKind::independent:
      return "independent ranks, next to no communication";
    case PatternKind::collectives:
      return "collectives";
    case PatternKind::pair:
      return "exchange between two ranks";
    case PatternKind::ring:
      return fmt::format("{} of {} ranks", pattern.periodic ? "ring" : "chain (open ring)", width);
    case PatternKind::stencil_2d:
      return fmt::format("2-D stencil on a {}{} x {} grid", edges, width, depth);
    case PatternKind::stencil_3d:
      return fmt::format("3-D stencil on a {}{} x {} x {} grid", edges, width, depth, height);
    case PatternKind::all_to_all:
      return "all-to-all";
    case PatternKind::master_workers:
      return fmt::format("master and workers, led by rank {}", pattern.master);
    case PatternKind::irregular:
      break;
  }
  return "irregular";
}

}  // namespace skelcast::skeleton
