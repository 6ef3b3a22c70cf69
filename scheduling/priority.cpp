// The priority rule, and its conversion to a site's priority points.
#include "scheduling/priority.hpp"

#include <algorithm>
#include <array>
#include <cmath>

namespace skelcast::scheduling {
namespace {

using core::Seconds;

/// Slurm accepts site factors up to NICE_OFFSET - 3.
constexpr double kLargestSiteFactor = 2'147'483'645;

/// The means of the five fifths of a standard normal distribution.
constexpr std::array kNormalFifths{-1.40, -0.53, 0.0, 0.53, 1.40};

/// Slowdown is bounded below this, so shorter jobs are no more urgent.
constexpr Seconds kShortestUrgentRun{10};
constexpr Seconds kLongestRewardedRun = std::chrono::hours{24};

/// Each second of waiting adds 1 / runtime to a job's slowdown, so the runtime that matters is the
/// harmonic mean. A job that may well be short counts as shorter than its median.
Seconds harmonic_mean_runtime(const core::RuntimeDistribution& runtime, Seconds time_limit) {
  double rate = 0;
  for (const double deviations : kNormalFifths) {
    const double sigma = deviations < 0 ? runtime.sigma_below : runtime.sigma_above;
    Seconds time = runtime.median * std::exp(deviations * sigma);
    if (time_limit > Seconds{0}) time = std::min(time, time_limit);
    rate += 1 / std::max(time, kShortestUrgentRun).count();
  }
  return Seconds{kNormalFifths.size() / rate};
}

double points_without_age(const JobStanding& job, const SiteWeights& weights, const PriorityPolicy& policy) {
  // A tenth of the largest weight leaves fair share in charge. With no weights at all, any scale will do.
  const double full_points = weights.largest_other > 0 ? weights.largest_other / 10.0 : 10'000.0;
  // Jobs that have reached the top tie, and Slurm then takes them in order of submission.
  const Seconds credit = priority_bonus(job, policy) + std::max(job.waited, Seconds{0});
  return full_points * std::min(1.0, credit / policy.max_bonus);
}

double bonus_points(const JobStanding& job, const SiteWeights& weights, PriorityPolicy policy) {
  if (policy.max_bonus <= Seconds{0}) return 0;
  if (weights.age == 0 || weights.max_age <= Seconds{0}) return points_without_age(job, weights, policy);
  policy.max_bonus = std::min(policy.max_bonus, weights.max_age / 2);
  return weights.age * (priority_bonus(job, policy) / weights.max_age);
}

}  // namespace

Seconds priority_bonus(const JobStanding& job, const PriorityPolicy& policy) {
  if (!job.runtime || job.penalised) return Seconds{0};
  const Seconds runtime = harmonic_mean_runtime(*job.runtime, job.time_limit);
  const double shortness =
      std::log(kLongestRewardedRun / runtime) / std::log(kLongestRewardedRun / kShortestUrgentRun);
  const double merit = shortness * (1 - std::clamp(job.machine_share, 0.0, 1.0) / 2);
  return merit > 0 ? policy.max_bonus * std::min(merit, 1.0) : Seconds{0};
}

std::int32_t decide_site_factor(const JobStanding& job, const SiteWeights& weights,
                                const PriorityPolicy& policy) {
  double points = bonus_points(job, weights, policy);
  if (job.promotion && !job.penalised) {
    // The margin outlasts a recalculation of priorities between this decision and the job's start.
    const double to_pass = job.promotion->priority_to_pass;
    const double margin = 1000 + to_pass / 100;
    points = std::max(points, to_pass + margin - job.promotion->own_priority);
  }
  return static_cast<std::int32_t>(std::lround(std::min(points, kLargestSiteFactor)));
}

}  // namespace skelcast::scheduling
