// Carries over restarts the offences that no job's outcome shows.
#pragma once

#include <vector>

#include "skeleton_cache/cache.hpp"

namespace skelcast::daemon {

inline constexpr const char* kBrokenPromotionsState = "broken-promotions";

struct BrokenPromotion {
  core::UserId user{};
  core::Instant time;

  bool operator==(const BrokenPromotion&) const = default;
};

/// Oldest first. None when nothing readable is stored.
[[nodiscard]] std::vector<BrokenPromotion> load_broken_promotions(const skeleton_cache::Cache& cache);

/// Drops those that are too old to matter. A cache that cannot be written is only logged.
void store_broken_promotion(skeleton_cache::Cache& cache, const BrokenPromotion& latest);

}  // namespace skelcast::daemon
