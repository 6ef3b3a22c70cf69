#include "daemon/stored_state.hpp"

#include <spdlog/spdlog.h>

#include "core/job/secret.hpp"
#include "core/stored_format.hpp"
#include "daemon/broken_promotions_generated.h"
#include "daemon/budget_generated.h"

namespace skelcast::daemon {
namespace {

constexpr const char* kSecretState = "secret";
constexpr const char* kBudgetState = "probe-budget";
constexpr const char* kPromotionsState = "broken-promotions";
constexpr core::StoredFormat kBudgetFormat{"probe budget", "SKPB", 1, 1024};
constexpr core::StoredFormat kPromotionsFormat{"list of broken promotions", "SKBP", 1, 16 << 20};

/// Longer than any penalty lasts.
constexpr std::chrono::days kOffenceLife{2};

template <class Table>
std::optional<Table> load_state(const skeleton_cache::Cache& cache, const char* name,
                                const core::StoredFormat& format) {
  try {
    if (const auto bytes = cache.find_state(name)) return core::unpack<Table>(*bytes, format);
  } catch (const core::FormatError& error) {
    spdlog::warn("{}: starting it afresh", error.what());
  }
  return std::nullopt;
}

}  // namespace

core::Digest load_secret(skeleton_cache::Cache& cache) {
  if (const auto secret = core::Digest::from_hex(cache.find_state(kSecretState).value_or(""))) return *secret;
  const core::Digest secret = core::random_digest();
  try {
    cache.put_state(kSecretState, secret.hex());
  } catch (const std::runtime_error& error) {
    spdlog::warn("jobs that are queued at the next restart will not be recognised: {}", error.what());
  }
  return secret;
}

scheduling::ProbeBudget load_budget(const skeleton_cache::Cache& cache,
                                    const scheduling::ProbeBudgetPolicy& policy, core::Instant now) {
  const auto stored = load_state<stored::BudgetT>(cache, kBudgetState, kBudgetFormat);
  if (!stored) return {policy, now, policy.allowance};
  return {policy, std::min(now, core::Instant{std::chrono::seconds{stored->time}}),
          core::Seconds{stored->node_seconds}};
}

void store_budget(skeleton_cache::Cache& cache, const scheduling::ProbeBudget& budget, core::Instant now) {
  stored::BudgetT stored;
  stored.time = core::unix_time(now);
  stored.node_seconds = budget.balance(now).count();
  cache.put_state(kBudgetState, core::pack(stored, kBudgetFormat));
}

std::vector<BrokenPromotion> load_broken_promotions(const skeleton_cache::Cache& cache) {
  std::vector<BrokenPromotion> promotions;
  const auto list = load_state<stored::BrokenPromotionsT>(cache, kPromotionsState, kPromotionsFormat)
                        .value_or(stored::BrokenPromotionsT{});
  promotions.reserve(list.promotions.size());
  for (const stored::BrokenPromotion& each : list.promotions)
    promotions.push_back({core::UserId{each.user()}, core::Instant{std::chrono::seconds{each.time()}}});
  return promotions;
}

void store_broken_promotion(skeleton_cache::Cache& cache, const BrokenPromotion& latest) {
  std::vector<BrokenPromotion> promotions = load_broken_promotions(cache);
  promotions.push_back(latest);
  stored::BrokenPromotionsT list;
  for (const auto& [user, time] : promotions) {
    if (time + kOffenceLife > latest.time)
      list.promotions.emplace_back(core::raw(user), core::unix_time(time));
  }
  cache.put_state(kPromotionsState, core::pack(list, kPromotionsFormat));
}

}  // namespace skelcast::daemon
