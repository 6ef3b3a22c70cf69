// Cuts the time that every rank kept into slices, and measures what each slice asks of a machine.
//
// A whole communication belongs to the slice in which its last member posts it. Computation is divided at
// the cuts, and waiting belongs to no slice: a replay makes its own.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "skeleton/matching/run.hpp"
#include "skeleton/sampling/demand.hpp"

namespace skelcast::skeleton::sampling {

using matching::Duration;
using matching::Span;

struct Slice {
  Span span;
  /// How many such slices it stands for. It is 1 unless the trace itself is a sample.
  double expansion = 1;
  Demand demand{};
  /// What a window of it would hold: about the number of its operations, over all ranks.
  double entries = 0;
  std::uint64_t largest_transfer = 0;  ///< The most bytes that one rank moves in one operation.
};

/// From zero to the end of the last rank.
[[nodiscard]] Duration length_of(const matching::Run& run);

/// All of the run, its last instant included.
[[nodiscard]] Span whole_span(const matching::Run& run);

/// The stretches in which every rank kept all of its events.
[[nodiscard]] std::vector<Span> shared_spans(const matching::Run& run);

/// Slices are between half and one and a half times `length`, cut where the fewest communications are open.
/// One is longer when a transfer outlasts it, and shorter in heavy traffic. Their demands are not yet
/// measured.
[[nodiscard]] std::vector<Slice> cut_into_slices(const matching::Run& run, const std::vector<Span>& spans,
                                                 Duration length);

void measure_slices(const matching::Run& run, std::vector<Slice>& slices);

[[nodiscard]] std::optional<std::size_t> slice_at(const std::vector<Slice>& slices, Duration time);

[[nodiscard]] Demand whole_demand(const std::vector<Slice>& slices);

/// The v forms of wider collectives are replayed with their mean size, as their sizes grow with ranks
/// squared.
inline constexpr std::size_t kWidestVaryingCollective = 128;

}  // namespace skelcast::skeleton::sampling
