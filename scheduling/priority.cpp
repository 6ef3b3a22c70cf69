// The priority rule, and its conversion to a site's priority points.
#include "scheduling/priority.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <numbers>

#include "scheduling/unknown_job.hpp"

namespace skelcast::scheduling {
namespace {

using core::Seconds;

/// The means of the five fifths of a standard normal distribution.
constexpr std::array kNormalFifths{-1.40, -0.53, 0.0, 0.53, 1.40};

/// Slowdown is bounded below this, so shorter jobs are no more urgent.
constexpr Seconds kShortestUrgentRun{10};
constexpr Seconds kStandInForNoLimit = std::chrono::days{7};

/// A job that takes all of this time on this share of the machine earns half of a full bonus.
constexpr double kMiddlingSeconds = 36 * 60;
constexpr double kMiddlingShare = 1.0 / 16;
constexpr double kSteepness = 2.4;
constexpr double kWidestWithoutCredit = 0.25;
/// A long job has this much of the width credit of a short one.
constexpr double kWidthCreditOfLongJob = 0.65;
/// Size stops counting below this, so that on a large machine a long job cannot pass for a short one.
constexpr double kSmallestShare = 1e-3;

/// Smith's rule serves first the jobs that cost the others least for what they gain themselves. The gain is
/// 1 / runtime, the slowdown that a second of waiting adds, so a job that may well be short gains much. The
/// cost is a geometric mean of the job's area and its limit. The limit weighs three times as much, because
/// Slurm plans the other jobs around it, and it is the only bound on a prediction that is wrong.
double burden_of(double area, double limit, double gain) {
  return std::sqrt(std::sqrt(area * limit * limit * limit)) / gain;
}

double burden_of(const core::RuntimeDistribution& runtime, Seconds limit, double machine_share) {
  double gain = 0;
  double mean_runtime = 0;
  for (const double deviations : kNormalFifths) {
    const double sigma = deviations < 0 ? runtime.sigma_below : runtime.sigma_above;
    const Seconds time = std::clamp(runtime.median * std::exp(deviations * sigma), kShortestUrgentRun, limit);
    gain += 1 / time.count() / kNormalFifths.size();
    mean_runtime += time.count() / kNormalFifths.size();
  }
  return burden_of(std::clamp(machine_share, kSmallestShare, 1.0) * mean_runtime, limit.count(), gain);
}

}  // namespace

double credit_of(const JobStanding& job) {
  const Seconds limit =
      std::max(job.time_limit > Seconds{0} ? job.time_limit : kStandInForNoLimit, kShortestUrgentRun);
  const auto runtime = job.runtime.value_or(
      core::RuntimeDistribution{kUsualShareOfLimit * limit, kSigmaOfUnknown, kSigmaOfUnknown});
  const double middling =
      burden_of(kMiddlingShare * kMiddlingSeconds, kMiddlingSeconds, 1 / kMiddlingSeconds);
  const double lightness = std::log(middling / burden_of(runtime, limit, job.machine_share));
  if (std::isnan(lightness)) return 0;
  // The arc tangent levels off slowly, so it still tells seconds from minutes, and hours from days.
  const double bonus = job.penalised ? 0 : 0.5 + std::atan(kSteepness * lightness) / std::numbers::pi;
  // Backfill starts narrow jobs wherever they stand, but a wide one starts only from the head of the queue.
  // Each job that passes it there also wastes the nodes that had been drained for it.
  const double share = std::clamp(job.machine_share, 0.0, 1.0);
  return bonus + kMostWidthCredit * std::max(0.0, std::pow(share, 4) - std::pow(kWidestWithoutCredit, 4)) *
                     std::lerp(kWidthCreditOfLongJob, 1.0, bonus);
}

double CreditCache::credit_of(const JobStanding& job) {
  if (job_ != job) {
    job_ = job;
    credit_ = scheduling::credit_of(job);
  }
  return credit_;
}

PointScale::PointScale(const SiteWeights& weights, Seconds full_bonus)
    : full_bonus_(full_bonus),
      full_points_(weights.bonus_points(full_bonus)),
      most_points_(weights.most_points()),
      age_counts_(weights.age_points(weights.max_age) > 0) {}

std::int32_t PointScale::site_factor(double credit, Seconds waited) const {
  if (full_bonus_ <= Seconds{0}) return 0;
  // Jobs that have reached the top tie, and Slurm then takes them in order of submission.
  if (!age_counts_) credit = std::max(credit, std::min(1.0, credit + waited / full_bonus_));
  return static_cast<std::int32_t>(std::lround(std::min(credit * full_points_, most_points_)));
}

std::int32_t factor_to_pass(std::uint32_t priority, std::int64_t own_priority) {
  // The margin outlasts a recalculation of priorities between this decision and the job's start.
  const double to_pass = 1000 + 1.01 * priority;
  return static_cast<std::int32_t>(
      std::clamp(to_pass - static_cast<double>(own_priority), 0.0, core::kLargestSiteFactor));
}

}  // namespace skelcast::scheduling
