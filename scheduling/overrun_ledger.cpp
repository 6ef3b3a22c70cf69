// The overrun penalty as a leaky bucket for each user.
#include "scheduling/overrun_ledger.hpp"

#include <algorithm>

namespace skelcast::scheduling {
namespace {

using std::chrono::hours;

/// One honest job in twenty passes its upper bound, so some debt is tolerated.
constexpr hours kToleratedDebt{6};
constexpr hours kDebtForGrossOverrun{2};
/// A habit is a share of one's jobs. Otherwise the odd stragglers of any large sweep would add up to one.
constexpr std::chrono::minutes kRepaidByOtherRun{20};
constexpr hours kDebtForBrokenPromotion = kToleratedDebt + hours{2};
constexpr hours kLargestDebt = kToleratedDebt + hours{24};

/// An overrun is gross past twice the upper bound and this much more.
constexpr core::Seconds kHarmlessOverrun = std::chrono::minutes{10};

}  // namespace

void OverrunLedger::record_broken_promotion(core::UserId user, core::Instant now) {
  add_debt(user, now, kDebtForBrokenPromotion);
}

void OverrunLedger::observe(const core::Outcome& outcome) {
  if (!outcome.answer) return;
  const core::UserId user = outcome.features.user;
  if (outcome.elapsed > kHarmlessOverrun &&
      outcome.elapsed > 2 * outcome.answer->runtime.high() + kHarmlessOverrun) {
    add_debt(user, outcome.ended, kDebtForGrossOverrun);
  } else if (const auto debt = debt_paid_at_.find(user);
             debt != debt_paid_at_.end() && !penalised(user, outcome.ended)) {
    debt->second -= kRepaidByOtherRun;
  }
}

void OverrunLedger::pardon(core::UserId user, core::Instant until) {
  debt_paid_at_.erase(user);
  pardoned_until_[user] = until;
}

bool OverrunLedger::penalised(core::UserId user, core::Instant now) const {
  const auto entry = debt_paid_at_.find(user);
  return entry != debt_paid_at_.end() && entry->second - kToleratedDebt > now;
}

std::map<core::UserId, core::Instant> OverrunLedger::penalties(core::Instant now) const {
  std::map<core::UserId, core::Instant> ends;
  for (const auto& [user, paid_at] : debt_paid_at_) {
    if (penalised(user, now)) ends[user] = paid_at - kToleratedDebt;
  }
  return ends;
}

void OverrunLedger::add_debt(core::UserId user, core::Instant now, std::chrono::seconds debt) {
  if (const auto pardon = pardoned_until_.find(user);
      pardon != pardoned_until_.end() && now <= pardon->second)
    return;
  core::Instant& paid_at = debt_paid_at_[user];
  paid_at = std::max(paid_at, std::min(std::max(paid_at, now) + debt, now + kLargestDebt));
}

}  // namespace skelcast::scheduling
