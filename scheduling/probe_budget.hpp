// Holds probes to a share of the cluster's node time, and shares that out. All amounts are node-seconds.
#pragma once

#include <cstdint>
#include <unordered_map>

#include "core/ids.hpp"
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
  ProbeBudget(const ProbeBudgetPolicy& policy, core::Instant when, core::Seconds balance)
      : policy_(policy), updated_(when), balance_(balance) {}

  /// After a reconfigure, or when nodes come and go.
  void set_policy(const ProbeBudgetPolicy& policy, core::Instant now);

  /// Whoever has spent more than is left waits, so that something is always left for the others.
  [[nodiscard]] bool allows(core::UserId user, core::Seconds worst_case, core::Instant now) const;

  /// A probe is charged its worst case before it starts, and given back what it did not use.
  void charge(core::UserId user, core::Seconds amount, core::Instant now);

  [[nodiscard]] core::Seconds balance(core::Instant now) const;
  /// It fades, by half in about a day.
  [[nodiscard]] core::Seconds spent_by(core::UserId user, core::Instant now) const;

 private:
  struct Spending {
    core::Seconds amount{0};
    core::Instant as_of;
  };

  ProbeBudgetPolicy policy_;
  core::Instant updated_;
  core::Seconds balance_;
  std::unordered_map<core::UserId, Spending> spent_;
};

}  // namespace skelcast::scheduling
