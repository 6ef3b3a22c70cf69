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

using EntryList = std::vector<stored::BrokenPromotion> stored::BrokenPromotionsT::*;

stored::BrokenPromotionsT load_lists(const skeleton_cache::Cache& cache) {
  return load_state<stored::BrokenPromotionsT>(cache, kPromotionsState, kPromotionsFormat)
      .value_or(stored::BrokenPromotionsT{});
}

std::vector<BrokenPromotion> load_entries(const skeleton_cache::Cache& cache, EntryList list) {
  std::vector<BrokenPromotion> entries;
  std::ranges::transform(load_lists(cache).*list, std::back_inserter(entries),
                         [](const stored::BrokenPromotion& each) {
                           return BrokenPromotion{core::UserId{each.user()}, core::instant_at(each.time())};
                         });
  return entries;
}

void store_entry(skeleton_cache::Cache& cache, EntryList list, const BrokenPromotion& latest) {
  stored::BrokenPromotionsT lists = load_lists(cache);
  std::erase_if(lists.*list, [&](const auto& each) {
    return core::instant_at(each.time()) + kOffenceLife <= latest.time;
  });
  (lists.*list).emplace_back(core::raw(latest.user), core::unix_time(latest.time));
  cache.put_state(kPromotionsState, core::pack(lists, kPromotionsFormat));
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
  return load_entries(cache, &stored::BrokenPromotionsT::promotions);
}

void store_broken_promotion(skeleton_cache::Cache& cache, const BrokenPromotion& latest) {
  store_entry(cache, &stored::BrokenPromotionsT::promotions, latest);
}

std::vector<Pardon> load_pardons(const skeleton_cache::Cache& cache) {
  return load_entries(cache, &stored::BrokenPromotionsT::pardons);
}

void store_pardon(skeleton_cache::Cache& cache, const Pardon& latest) {
  store_entry(cache, &stored::BrokenPromotionsT::pardons, latest);
}

}  // namespace skelcast::daemon
