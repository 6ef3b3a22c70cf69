// The probe budget's token bucket.
#include "scheduling/probe_budget.hpp"

#include <algorithm>

namespace skelcast::scheduling {

ProbeBudget::ProbeBudget(const ProbeBudgetPolicy& policy, core::Instant when, core::Seconds balance)
    : policy_(policy), updated_(when), balance_(balance) {}

void ProbeBudget::set_policy(const ProbeBudgetPolicy& policy, core::Instant now) {
  adjust(core::Seconds{0}, now);
  policy_ = policy;
}

bool ProbeBudget::try_reserve(core::Seconds worst_case, core::Instant now) {
  if (policy_.percent <= 0 || worst_case > balance(now)) return false;
  adjust(-worst_case, now);
  return true;
}

void ProbeBudget::settle(core::Seconds reserved, core::Seconds used, core::Instant now) {
  adjust(reserved - used, now);
}

core::Seconds ProbeBudget::balance(core::Instant now) const {
  const double nodes_for_probes = policy_.cluster_nodes * policy_.percent / 100;
  const core::Seconds one_day = std::chrono::days{1};
  const core::Seconds passed = std::max(now, updated_) - updated_;
  return std::min(balance_ + passed * nodes_for_probes,
                  std::max(policy_.allowance, one_day * nodes_for_probes));
}

void ProbeBudget::adjust(core::Seconds amount, core::Instant now) {
  balance_ = balance(now) + amount;
  updated_ = std::max(updated_, now);
}

}  // namespace skelcast::scheduling
