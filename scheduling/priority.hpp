// Decides a job's site factor: a bounded bonus for work predicted to be short, or a promotion's boost.
#pragma once

#include <cstdint>
#include <optional>

#include "core/prediction.hpp"

namespace skelcast::scheduling {

/// The site's own multifactor settings.
struct SiteWeights {
  /// PriorityWeightAge and PriorityMaxAge.
  std::uint32_t age = 0;
  core::Seconds max_age = std::chrono::days{7};
  /// The largest of the other PriorityWeight settings. It sets the scale only when `age` is zero.
  std::uint32_t largest_other = 0;
};

struct JobStanding {
  /// Empty for a job that is ranked by its limit and size alone.
  std::optional<core::RuntimeDistribution> runtime;
  /// Zero when the job has no limit.
  core::Seconds time_limit{0};
  /// See Fit.
  double machine_share = 0;
  core::Seconds waited{0};
  /// See OverrunLedger.
  bool penalised = false;
};

/// The waiting time that the job is credited with, between zero and `max_bonus`.
[[nodiscard]] core::Seconds priority_bonus(const JobStanding& job, core::Seconds max_bonus);

/// The bonus in the site's priority points.
///
/// Age stops counting at PriorityMaxAge, so the bonus is held to half of that, and an old job still wins.
/// Where age has no weight, the factor itself grows with `waited` up to the largest bonus.
[[nodiscard]] std::int32_t decide_site_factor(const JobStanding& job, const SiteWeights& weights,
                                              core::Seconds max_bonus);

/// The factor that takes a job from its priority without one past another job's.
[[nodiscard]] std::int32_t factor_to_pass(std::uint32_t priority, std::int64_t own_priority);

}  // namespace skelcast::scheduling
