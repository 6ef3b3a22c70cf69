// Groups slices that ask alike of a machine, so that a sample can draw from every group.
#pragma once

#include <cstddef>
#include <vector>

#include "skeleton/sampling/slices.hpp"

namespace skelcast::skeleton::sampling {

struct SliceGroup {
  std::vector<std::size_t> slices;  ///< In order of time.
  double count = 0;                 ///< The sum of their expansions.
  /// The error, as a share of the run's time, of letting one slice at random stand for them all.
  double spread = 0;
};

/// Splits the slices by one resource at a time, always where that removes the most spread. A few slices that
/// hold most of some resource, such as a rare large collective, get a group of their own that way.
[[nodiscard]] std::vector<SliceGroup> stratify(const std::vector<Slice>& slices, const Demand& importance,
                                               std::size_t most_groups);

}  // namespace skelcast::skeleton::sampling
