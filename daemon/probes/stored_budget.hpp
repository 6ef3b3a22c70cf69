// Carries the probe budget over restarts.
#pragma once

#include "scheduling/probe_budget.hpp"
#include "skeleton_cache/cache.hpp"

namespace skelcast::daemon {

inline constexpr const char* kBudgetState = "probe-budget";

/// The starting allowance when nothing readable is stored.
[[nodiscard]] scheduling::ProbeBudget load_budget(const skeleton_cache::Cache& cache,
                                                  const scheduling::ProbeBudgetPolicy& policy);

void store_budget(skeleton_cache::Cache& cache, const scheduling::ProbeBudget& budget);

}  // namespace skelcast::daemon
