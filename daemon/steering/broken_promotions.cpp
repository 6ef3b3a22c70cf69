#include "daemon/steering/broken_promotions.hpp"

#include <spdlog/spdlog.h>

#include "core/stored_format.hpp"
#include "daemon/steering/broken_promotions_generated.h"

namespace skelcast::daemon {
namespace {

constexpr core::StoredFormat kBrokenPromotionsFormat{"list of broken promotions", "SKBP", 1, 16 << 20};

/// Longer than any penalty lasts.
constexpr std::chrono::days kOffenceLife{2};

}  // namespace

std::vector<BrokenPromotion> load_broken_promotions(const skeleton_cache::Cache& cache) {
  const auto bytes = cache.find_state(kBrokenPromotionsState);
  if (!bytes) return {};
  std::vector<BrokenPromotion> promotions;
  try {
    const auto list = core::unpack<stored::BrokenPromotionsT>(*bytes, kBrokenPromotionsFormat);
    for (const stored::BrokenPromotion& each : list.promotions) {
      promotions.push_back({core::UserId{each.user()}, core::Instant{std::chrono::seconds{each.time()}}});
    }
  } catch (const core::FormatError& error) {
    spdlog::warn("{}: their penalties are lifted", error.what());
  }
  return promotions;
}

void store_broken_promotion(skeleton_cache::Cache& cache, const BrokenPromotion& latest) {
  try {
    std::vector<BrokenPromotion> promotions = load_broken_promotions(cache);
    promotions.push_back(latest);
    stored::BrokenPromotionsT list;
    for (const auto& [user, time] : promotions) {
      if (time + kOffenceLife > latest.time)
        list.promotions.emplace_back(core::raw(user), time.time_since_epoch().count());
    }
    cache.put_state(kBrokenPromotionsState, core::pack(list, kBrokenPromotionsFormat));
  } catch (const std::runtime_error& error) {
    spdlog::warn("the penalty of uid {} will not outlast a restart: {}", core::raw(latest.user),
                 error.what());
  }
}

}  // namespace skelcast::daemon
