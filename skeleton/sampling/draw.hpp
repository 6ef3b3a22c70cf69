// Chooses the slices that become windows, and their weights.
#pragma once

#include <cstdint>
#include <vector>

#include "skeleton/sampling/slices.hpp"

namespace skelcast::skeleton::sampling {

/// What all windows together may hold.
struct Allowance {
  Duration time{};
  double entries = 0;
  /// Below 1 when the run is so long that its slices had to be cut longer than a window should be.
  double scale = 1;
};

struct Pick {
  std::size_t slice = 0;
  std::uint32_t stratum = 0;
  double weight = 1;  ///< Of the slice at its full size.
  /// The window's computation and sizes are this share of the slice's. Below 1 only for a slice that is too
  /// long to replay, and then its transfers stay large enough to be bound by bandwidth.
  double scale = 1;
};

struct Sample {
  std::vector<Pick> picks;  ///< In order of time.
  std::vector<Stratum> strata;
  /// The largest miss of a whole-run total, as a share of the time on a target short of that resource.
  double imbalance = 0;
};

/// Every stratum gets a window, even if that passes the allowance. `slices` must not be empty.
[[nodiscard]] Sample draw_sample(const std::vector<Slice>& slices, int ranks, const Allowance& allowance,
                                 std::uint64_t seed);

}  // namespace skelcast::skeleton::sampling
