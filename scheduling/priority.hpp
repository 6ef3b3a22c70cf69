// A job's site factor: credit for being short or wide, in the site's priority points, or a promotion's boost.
#pragma once

#include <cstdint>
#include <optional>

#include "core/prediction.hpp"
#include "core/priority_weights.hpp"

namespace skelcast::scheduling {

using core::SiteWeights;

/// Credit is counted in full bonuses. Being short earns up to one, and taking the whole machine up to this.
inline constexpr double kMostWidthCredit = 6;

struct JobStanding {
  /// Empty for a job that is ranked by its limit and size alone.
  std::optional<core::RuntimeDistribution> runtime;
  /// Zero when the job has no limit.
  core::Seconds time_limit{0};
  /// See Fit.
  double machine_share = 0;
  /// See OverrunLedger. It costs the bonus for being short.
  bool penalised = false;

  bool operator==(const JobStanding&) const = default;
};

[[nodiscard]] double credit_of(const JobStanding& job);

/// Spares a caller that plans very often the cost of `credit_of` for a job that has not changed.
class CreditCache {
 public:
  [[nodiscard]] double credit_of(const JobStanding& job);

 private:
  std::optional<JobStanding> job_;
  double credit_ = 0;
};

/// Turns credit into a site's priority points.
class PointScale {
 public:
  PointScale(const SiteWeights& weights, core::Seconds full_bonus);

  /// Where age has no weight, the factor itself grows with `waited`, up to a full bonus.
  [[nodiscard]] std::int32_t site_factor(double credit, core::Seconds waited) const;

 private:
  core::Seconds full_bonus_;
  double full_points_;
  double most_points_;
  bool age_counts_;
};

/// The factor that takes a job from its priority without one past another job's.
[[nodiscard]] std::int32_t factor_to_pass(std::uint32_t priority, std::int64_t own_priority);

}  // namespace skelcast::scheduling
