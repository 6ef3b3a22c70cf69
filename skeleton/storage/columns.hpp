// One rank's operations, split into structure, sizes and times as skeleton.fbs stores them, and joined again.
#pragma once

#include <cstdint>
#include <vector>

#include "core/stored_format.hpp"
#include "skeleton/limits.hpp"
#include "skeleton/skeleton.hpp"
#include "skeleton/storage/skeleton_generated.h"

namespace skelcast::skeleton::storage {

inline constexpr core::StoredFormat kSkeletonFormat{
    .noun = "skeleton", .identifier = "SKEL", .version = 2, .max_bytes = limits::kStoredBytes};

struct Columns {
  std::vector<stored::Step> steps;
  std::vector<RequestSlot> waited;
  std::vector<std::uint64_t> sizes;
  std::vector<std::uint64_t> timings;
};

[[nodiscard]] Columns split(const std::vector<Operation>& operations, Rank rank, Rank ranks);

/// Throws core::FormatError when the three do not fit together.
[[nodiscard]] std::vector<Operation> join(const stored::Script& script, const stored::Numbers& sizes,
                                          const stored::Numbers& timings, Rank rank, Rank ranks);

}  // namespace skelcast::skeleton::storage
