// The little that the daemon carries over restarts, beside the cache's records and the survey.
#pragma once

#include <vector>

#include "scheduling/probe_budget.hpp"
#include "skeleton_cache/cache.hpp"

namespace skelcast::daemon {

/// Made and stored at the first call.
[[nodiscard]] core::Digest load_secret(skeleton_cache::Cache& cache);

/// The starting allowance when nothing readable is stored.
[[nodiscard]] scheduling::ProbeBudget load_budget(const skeleton_cache::Cache& cache,
                                                  const scheduling::ProbeBudgetPolicy& policy,
                                                  core::Instant now);
void store_budget(skeleton_cache::Cache& cache, const scheduling::ProbeBudget& budget, core::Instant now);

/// An offence that no job's outcome shows.
struct BrokenPromotion {
  core::UserId user{};
  core::Instant time;

  bool operator==(const BrokenPromotion&) const = default;
};

/// Oldest first. None when nothing readable is stored.
[[nodiscard]] std::vector<BrokenPromotion> load_broken_promotions(const skeleton_cache::Cache& cache);
/// Drops those that are too old to matter.
void store_broken_promotion(skeleton_cache::Cache& cache, const BrokenPromotion& latest);

/// The same for a penalty that was lifted.
using Pardon = BrokenPromotion;
[[nodiscard]] std::vector<Pardon> load_pardons(const skeleton_cache::Cache& cache);
void store_pardon(skeleton_cache::Cache& cache, const Pardon& latest);

}  // namespace skelcast::daemon
