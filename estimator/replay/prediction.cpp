#include "estimator/replay/prediction.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "estimator/replay/comparison.hpp"
#include "estimator/replay/compute_change.hpp"
#include "skeleton/replay/load.hpp"
#include "skeleton/replay/reference.hpp"

namespace skelcast::estimator::replay {
namespace {

using core::Seconds;

constexpr double kLeastReach = 0.5;
/// A reference that is off by more than this factor is not replaying the program that was traced.
constexpr double kWorstReproduction = 4;

// Standard deviations, as shares of the time that each applies to.
constexpr double kComputeDrift = 0.04;   ///< A shared machine's speed, from one minute to the next.
constexpr double kBurstNoise = 0.2;      ///< The same over one second. Bursts average out in a longer run.
constexpr double kLaunchNoise = 0.05;    ///< Starting and ending the processes.
constexpr double kChangeError = 0.04;    ///< What the windows miss of the change from reference to target.
constexpr double kDoubtedChange = 0.15;  ///< The same, for each warning that the skeleton carries.
constexpr double kUnfinishedRun = 0.5;   ///< A killed run would have gone on for an unknown time.
constexpr double kStorageError = 0.5;    ///< Waits for storage that no replay meets.
constexpr double kSharedCores = 0.4;     ///< The time that a target's cores gave to other processes.

/// The replayer's own start and end change as the program's do. What the program needs beyond them, mostly
/// to load its libraries, is computing, unless it was seen to be `idle`.
Seconds change_around_mpi(Seconds traced, Seconds idle, const skeleton::replay::Result& reference,
                          const skeleton::replay::Result& target, double slowdown) {
  const bool launches_timed = reference.launch > Seconds(0) && target.launch > Seconds(0);
  const auto overhead = [&](const skeleton::replay::Result& result) {
    return launches_timed ? result.launch - result.elapsed + result.startup : result.startup;
  };
  const Seconds loading = std::max(traced - idle - overhead(reference), Seconds(0));
  return std::max(overhead(target) - overhead(reference) + loading * (slowdown - 1), -traced);
}

/// Two replays on one machine differ by their noise alone, and adding that to the traced time only makes it
/// worse. A change well clear of the noise is kept nearly whole.
Seconds shrink_toward_none(Seconds change, Seconds noise) {
  const Seconds threshold = 2 * noise;
  if (std::chrono::abs(change) <= threshold) return Seconds(0);
  return change * (1 - std::pow(threshold / change, 4));
}

Seconds combined(std::initializer_list<Seconds> independent_errors) {
  double variance = 0;
  for (const Seconds error : independent_errors) variance += error.count() * error.count();
  return Seconds(std::sqrt(variance));
}

/// The program did run where it was recorded, on whatever part of a set that CPU has.
bool lacks(const skeleton::replay::Result& target, trace::InstructionSet set,
           const skeleton::replay::Result& reference) {
  return target.calibration.instructions < std::min(set, reference.calibration.instructions);
}

bool is_unfinished(const skeleton::Skeleton& skeleton) {
  return std::ranges::any_of(skeleton.warnings, [](const skeleton::Warning& warning) {
    return warning.doubt == skeleton::Doubt::partial_trace;
  });
}

double doubts_about(const skeleton::Skeleton& skeleton) {
  return static_cast<double>(std::ranges::count_if(skeleton.warnings, [](const skeleton::Warning& warning) {
    return warning.doubt != skeleton::Doubt::over_budget;
  }));
}

}  // namespace

bool may_not_run_on(const skeleton::Skeleton& skeleton, const skeleton::replay::Result& target) {
  const std::optional<skeleton::replay::Result> reference = skeleton::replay::reference_of(skeleton);
  return reference && lacks(target, skeleton.may_need(), *reference);
}

core::OrAbstention<core::RuntimeDistribution> predict_launch(const skeleton::Skeleton& skeleton,
                                                             const skeleton::replay::Result& target) {
  const std::optional<skeleton::replay::Result> reference = skeleton::replay::reference_of(skeleton);
  if (!reference) return core::Abstention{"the skeleton has no reference replay yet"};
  if (!skeleton::replay::belongs_to(target, skeleton) ||
      !skeleton::replay::belongs_to(*reference, skeleton)) {
    return core::Abstention{"the replay is of another skeleton"};
  }
  if (lacks(target, skeleton.mix.needs, *reference)) {
    return core::Abstention{fmt::format("the program uses {}, which this CPU lacks, and shows no fallback",
                                        trace::name_of(skeleton.mix.needs))};
  }
  const Comparison replays = compare(skeleton, *reference, target);
  if (replays.reach < kLeastReach) {
    return core::Abstention{
        fmt::format("the replay met its deadline after windows that stand for only {:.0f}% of the run",
                    100 * replays.reach)};
  }

  const Seconds traced = std::max<Seconds>({skeleton.launch_time, skeleton.traced_time, Seconds(1e-3)});
  const Seconds around_mpi = traced - skeleton.traced_time;
  const double reproduction = (around_mpi + replays.reference) / traced;
  if (reproduction > kWorstReproduction || reproduction < 1 / kWorstReproduction) {
    return core::Abstention{fmt::format("the reference replay stands for {:.2f} s, but the run took {:.2f} s",
                                        (around_mpi + replays.reference).count(), traced.count())};
  }

  const auto computing = compute_change(skeleton.mix, reference->calibration, target.calibration);
  if (const auto* abstention = std::get_if<core::Abstention>(&computing)) return *abstention;
  const auto& cpu = std::get<core::ComputeChange>(computing);
  const double threads = static_cast<double>(skeleton.ranks) * std::max(1U, skeleton.identity.threads);
  const Seconds traced_compute(skeleton::replay::load_of(skeleton)[skeleton::replay::Demand::cpu_seconds] /
                               threads / reference->calibration.cpu_share);
  const Seconds compute = std::min(traced_compute * cpu.slowdown, replays.target);
  const Seconds drift = kComputeDrift * compute;
  const Seconds launch_noise = kLaunchNoise * around_mpi;

  // Where the replay was slower than the run, subtracting all of a gain could leave less than nothing.
  const double gain_scale = replays.target < replays.reference ? std::min(1.0, 1 / reproduction) : 1;
  const Seconds measured_change =
      gain_scale * (replays.target - replays.reference) +
      change_around_mpi(around_mpi, skeleton.idle_before_init(reference->calibration.cpu_share), *reference,
                        target, cpu.slowdown);
  const Seconds change = shrink_toward_none(measured_change, combined({replays.error, drift, launch_noise}));
  const Seconds median = std::max(traced + change, traced / 100);

  const double miss = std::abs(std::log(reproduction));
  const Seconds bursts = kBurstNoise * compute / std::sqrt(std::max(traced_compute.count(), 1.0));
  const double crowding = target.calibration.has_quota ? 0 : 1 - target.calibration.cpu_share;
  const Seconds error =
      combined({kStorageError * skeleton.storage_wait, kSharedCores * crowding * median, drift, bursts,
                launch_noise, replays.error, std::expm1(cpu.sigma) * compute, kChangeError * change,
                miss / 2 * change, std::max(0.0, miss - 0.2) / 2 * traced,
                kDoubtedChange * doubts_about(skeleton) * change, (1 - replays.reach) * median});
  const double sigma = std::log1p(error / median);
  // Ranks that all share their cores drift in and out of running together, and a replay sees one such state.
  const double out_of_step = skeleton.ranks > 1 ? 1.5 * crowding * crowding : 0;
  const double sigma_above = std::hypot(sigma, out_of_step, is_unfinished(skeleton) ? kUnfinishedRun : 0);
  return core::RuntimeDistribution{.median = median, .sigma_below = sigma, .sigma_above = sigma_above};
}

}  // namespace skelcast::estimator::replay
