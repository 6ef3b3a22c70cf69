// The priority rule, and its conversion to a site's priority points.
#include "scheduling/priority.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <numbers>

namespace skelcast::scheduling {
namespace {

using core::Seconds;

/// Slurm accepts site factors up to NICE_OFFSET - 3.
constexpr double kLargestSiteFactor = 2'147'483'645;

/// The means of the five fifths of a standard normal distribution.
constexpr std::array kNormalFifths{-1.40, -0.53, 0.0, 0.53, 1.40};

/// Slowdown is bounded below this, so shorter jobs are no more urgent.
constexpr Seconds kShortestUrgentRun{10};
constexpr Seconds kStandInForNoLimit = std::chrono::days{7};

/// What is taken of a job of which nothing is known: as in job logs, it may use any part of its limit.
constexpr double kUsualShareOfLimit = 0.3;
constexpr double kSigmaOfUnknown = 2;

/// The burden of a job that earns half of the largest bonus: for example, one that takes all of its
/// hour on a sixteenth of the machine. In seconds cubed.
constexpr double kMiddlingBurden = 3600.0 * 3600 * 3600 / 16;
constexpr double kSteepness = 0.7;
/// Size stops counting below this, so that on a large machine a long job cannot pass for a short one.
constexpr double kSmallestShare = 1e-3;

/// Smith's rule serves first the jobs that cost the others least for what they gain themselves. The gain is
/// 1 / runtime, the slowdown that a second of waiting adds, so a job that may well be short gains much. The
/// cost is the job's area, and also its limit, because that is what Slurm plans the other jobs around.
double burden_of(const core::RuntimeDistribution& runtime, Seconds limit, double machine_share) {
  double gain = 0;
  double mean_runtime = 0;
  for (const double deviations : kNormalFifths) {
    const double sigma = deviations < 0 ? runtime.sigma_below : runtime.sigma_above;
    const Seconds time = std::clamp(runtime.median * std::exp(deviations * sigma), kShortestUrgentRun, limit);
    gain += 1 / time.count() / kNormalFifths.size();
    mean_runtime += time.count() / kNormalFifths.size();
  }
  return std::clamp(machine_share, kSmallestShare, 1.0) * mean_runtime * limit.count() / gain;
}

double points_without_age(const JobStanding& job, const SiteWeights& weights, Seconds max_bonus) {
  // A tenth of the largest weight leaves fair share in charge. With no weights at all, any scale will do.
  const double full_points = weights.largest_other > 0 ? weights.largest_other / 10.0 : 10'000.0;
  // Jobs that have reached the top tie, and Slurm then takes them in order of submission.
  const Seconds credit = priority_bonus(job, max_bonus) + std::max(job.waited, Seconds{0});
  return full_points * std::min(1.0, credit / max_bonus);
}

double bonus_points(const JobStanding& job, const SiteWeights& weights, Seconds max_bonus) {
  if (max_bonus <= Seconds{0}) return 0;
  if (weights.age == 0 || weights.max_age <= Seconds{0}) return points_without_age(job, weights, max_bonus);
  max_bonus = std::min(max_bonus, weights.max_age / 2);
  return weights.age * (priority_bonus(job, max_bonus) / weights.max_age);
}

}  // namespace

Seconds priority_bonus(const JobStanding& job, Seconds max_bonus) {
  if (job.penalised) return Seconds{0};
  const Seconds limit =
      std::max(job.time_limit > Seconds{0} ? job.time_limit : kStandInForNoLimit, kShortestUrgentRun);
  const auto runtime = job.runtime.value_or(
      core::RuntimeDistribution{kUsualShareOfLimit * limit, kSigmaOfUnknown, kSigmaOfUnknown});
  const double lightness = std::log(kMiddlingBurden / burden_of(runtime, limit, job.machine_share));
  if (std::isnan(lightness)) return Seconds{0};
  // The arc tangent levels off slowly, so it still tells seconds from minutes, and hours from days.
  return max_bonus * (0.5 + std::atan(kSteepness * lightness) / std::numbers::pi);
}

std::int32_t decide_site_factor(const JobStanding& job, const SiteWeights& weights, Seconds max_bonus) {
  return static_cast<std::int32_t>(
      std::lround(std::min(bonus_points(job, weights, max_bonus), kLargestSiteFactor)));
}

std::int32_t factor_to_pass(std::uint32_t priority, std::int64_t own_priority) {
  // The margin outlasts a recalculation of priorities between this decision and the job's start.
  const double to_pass = 1000 + 1.01 * priority;
  return static_cast<std::int32_t>(
      std::clamp(to_pass - static_cast<double>(own_priority), 0.0, kLargestSiteFactor));
}

}  // namespace skelcast::scheduling
