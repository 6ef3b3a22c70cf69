// Holds probes to a share of the cluster's node time. All amounts are node-seconds.
#pragma once

#include <cstdint>

#include "core/time.hpp"

namespace skelcast::scheduling {

struct ProbeBudgetPolicy {
  /// Zero turns probes off, the allowance included.
  double percent = 1;
  /// What a new cluster may spend at once, before it has earned anything.
  core::Seconds allowance = std::chrono::hours{1};
  std::uint32_t cluster_nodes = 0;
};

/// A token bucket that holds at most one day's share, or the allowance where that is more.
/// To carry it over a restart, store `balance(now)` with `now`, and construct it from the two.
class ProbeBudget {
 public:
  ProbeBudget(const ProbeBudgetPolicy& policy, core::Instant now)
      : ProbeBudget(policy, now, policy.allowance) {}
  ProbeBudget(const ProbeBudgetPolicy& policy, core::Instant when, core::Seconds balance);

  /// After a reconfigure, or when nodes come and go.
  void set_policy(const ProbeBudgetPolicy& policy, core::Instant now);

  /// Sets aside a probe's worst case, its nodes times its time limit, if the balance covers that.
  [[nodiscard]] bool try_reserve(core::Seconds worst_case, core::Instant now);

  /// Gives back what a finished or cancelled probe did not use, or charges what it used beyond that.
  void settle(core::Seconds reserved, core::Seconds used, core::Instant now);

  [[nodiscard]] core::Seconds balance(core::Instant now) const;

 private:
  void adjust(core::Seconds amount, core::Instant now);

  ProbeBudgetPolicy policy_;
  core::Instant updated_;
  core::Seconds balance_;
};

}  // namespace skelcast::scheduling
