#include "daemon/probes/stored_budget.hpp"

#include <spdlog/spdlog.h>

#include "core/stored_format.hpp"
#include "daemon/probes/budget_generated.h"

namespace skelcast::daemon {
namespace {

constexpr core::StoredFormat kBudgetFormat{"probe budget", "SKPB", 1, 1024};

}  // namespace

scheduling::ProbeBudget load_budget(const skeleton_cache::Cache& cache,
                                    const scheduling::ProbeBudgetPolicy& policy) {
  try {
    if (const auto bytes = cache.find_state(kBudgetState)) {
      const auto stored = core::unpack<stored::BudgetT>(*bytes, kBudgetFormat);
      return {policy, core::Instant{std::chrono::seconds{stored.time}}, core::Seconds{stored.node_seconds}};
    }
  } catch (const core::FormatError& error) {
    spdlog::warn("{}: starting from the allowance", error.what());
  }
  return {policy, core::now()};
}

void store_budget(skeleton_cache::Cache& cache, const scheduling::ProbeBudget& budget) {
  const core::Instant now = core::now();
  stored::BudgetT stored;
  stored.time = now.time_since_epoch().count();
  stored.node_seconds = budget.balance(now).count();
  cache.put_state(kBudgetState, core::pack(stored, kBudgetFormat));
}

}  // namespace skelcast::daemon
