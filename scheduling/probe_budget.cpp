#include "scheduling/probe_budget.hpp"

#include <algorithm>
#include <cmath>

namespace skelcast::scheduling {
namespace {

constexpr core::Seconds kOneDay = std::chrono::days{1};

}  // namespace

void ProbeBudget::set_policy(const ProbeBudgetPolicy& policy, core::Instant now) {
  balance_ = balance(now);
  updated_ = std::max(updated_, now);
  policy_ = policy;
}

bool ProbeBudget::allows(core::UserId user, core::Seconds worst_case, core::Instant now) const {
  return policy_.percent > 0 && std::max(worst_case, spent_by(user, now)) <= balance(now);
}

void ProbeBudget::charge(core::UserId user, core::Seconds amount, core::Instant now) {
  spent_[user] = {std::max(spent_by(user, now) + amount, core::Seconds{0}), now};
  balance_ = balance(now) - amount;
  updated_ = std::max(updated_, now);
}

core::Seconds ProbeBudget::balance(core::Instant now) const {
  const double nodes_for_probes = policy_.cluster_nodes * policy_.percent / 100;
  const core::Seconds passed = std::max(now, updated_) - updated_;
  return std::min(balance_ + passed * nodes_for_probes,
                  std::max(policy_.allowance, kOneDay * nodes_for_probes));
}

core::Seconds ProbeBudget::spent_by(core::UserId user, core::Instant now) const {
  const auto found = spent_.find(user);
  if (found == spent_.end()) return {};
  return found->second.amount *
         std::exp2(std::min(found->second.as_of - now, std::chrono::seconds{0}) / kOneDay);
}

}  // namespace skelcast::scheduling
