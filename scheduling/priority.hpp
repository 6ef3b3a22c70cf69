// Decides a job's site factor: a bounded bonus for work predicted to be short, or a promotion's boost.
// Pure: the daemon and the simulator both call it.
#pragma once

#include <cstdint>
#include <optional>

#include "core/prediction.hpp"

namespace skelcast::scheduling {

struct PriorityPolicy {
  core::Seconds max_bonus = std::chrono::hours{48};
};

/// The site's own multifactor settings.
struct SiteWeights {
  /// PriorityWeightAge and PriorityMaxAge.
  std::uint32_t age = 0;
  core::Seconds max_age = std::chrono::days{7};
  /// The largest of the other PriorityWeight settings. It sets the scale only when `age` is zero.
  std::uint32_t largest_other = 0;
};

/// Slurm's priorities, which a promoted job's must pass.
struct PromotionBoost {
  /// Without any site factor.
  std::uint32_t own_priority = 0;
  /// The highest among the waiting jobs that could take the gap's nodes, site factor included.
  std::uint32_t priority_to_pass = 0;
};

struct JobStanding {
  /// Empty when the estimator abstains.
  std::optional<core::RuntimeDistribution> runtime;
  /// Zero when the job has no limit.
  core::Seconds time_limit{0};
  /// The job's processors over those of the cluster.
  double machine_share = 0;
  core::Seconds waited{0};
  /// See OverrunLedger.
  bool penalised = false;
  std::optional<PromotionBoost> promotion;
};

/// The waiting time that the job is credited with, between zero and the policy's maximum.
[[nodiscard]] core::Seconds priority_bonus(const JobStanding& job, const PriorityPolicy& policy);

/// The bonus in the site's priority points, or for a promoted job whatever passes the blocked one.
///
/// Age stops counting at PriorityMaxAge, so the bonus is held to half of that, and an old job still wins.
/// Where age has no weight, the factor itself grows with `waited` up to the largest bonus, which a job
/// without a prediction also reaches. So call this for every waiting job in scope, predicted or not.
[[nodiscard]] std::int32_t decide_site_factor(const JobStanding& job, const SiteWeights& weights,
                                              const PriorityPolicy& policy);

}  // namespace skelcast::scheduling
