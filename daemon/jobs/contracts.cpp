#include "daemon/jobs/contracts.hpp"

#include <fmt/format.h>

#include <numeric>

#include "daemon/jobs/provenance.hpp"
#include "daemon/jobs/tracker.hpp"

namespace skelcast::daemon {
namespace {

constexpr core::Seconds kShortestCheckPeriod{3};
constexpr core::Seconds kLongestCheckPeriod = std::chrono::minutes{5};
constexpr int kChecksPerRun = 32;
constexpr std::size_t kMaxChecksPerPass = 8;
/// Of the time that is left: while the job keeps to its model, and once it has gone past it.
constexpr double kSigmaOfRemaining = 0.12;
constexpr double kSigmaPastModel = 0.7;

/// A job's prediction, shared out as its traced run was.
struct Expectation {
  core::RuntimeDistribution whole;
  /// Later than its start by any time that it was suspended.
  core::Instant began;
  /// Its MPI launches, or all of a job that has none.
  std::vector<core::Seconds> launches;
  core::Seconds outside{0};
  /// Seconds here for each second of the model, and the CPU that this class gives over what the model had.
  double slowdown = 1;
  double cpu_share = 1;
};

core::Seconds check_period(core::Seconds runtime) {
  return std::clamp(runtime / kChecksPerRun, kShortestCheckPeriod, kLongestCheckPeriod);
}

core::RuntimeDistribution runtime_by(const worker::Bearing& bearing, const Expectation& expected,
                                     core::Seconds elapsed) {
  core::Seconds left = bearing.progress.remaining +
                       std::max(expected.outside - (elapsed - bearing.in_launches), core::Seconds{0});
  for (std::size_t later = bearing.launch + 1; later < expected.launches.size(); ++later)
    left += expected.launches[later];
  if (!bearing.progress.fits) return {elapsed + left, kSigmaOfRemaining, kSigmaPastModel};
  // Slurm rounds both ends of a job to seconds.
  const double sigma = (kSigmaOfRemaining * left + core::Seconds{1}) / (elapsed + left);
  // A job that is nearly done must not seem to have outlasted this before it is checked again.
  return {elapsed + left, sigma, std::max(sigma, check_period(elapsed + left) / (elapsed + left))};
}

std::string cause_of_drift(const worker::Bearing& bearing, const Expectation& expected) {
  const estimator::Progress& progress = bearing.progress;
  if (!progress.fits) return "changed input: it has gone on past the end of its model";
  const double pace = progress.pace * expected.slowdown;
  const double cpu_share = progress.cpu_share / expected.cpu_share;
  if (pace < 1 && cpu_share < 0.8)
    return fmt::format("slow node: {:.2f} x the expected pace, on {:.2f} x the expected CPU time", pace,
                       cpu_share);
  return fmt::format("{:.2f} x the expected pace", pace);
}

void revise(TrackedJob& job, const worker::Bearing& bearing, const Expectation& expected, core::Instant now) {
  const core::Seconds elapsed =
      std::max<core::Seconds>(std::min(bearing.seen, now) - expected.began, core::Seconds{1});
  const core::RuntimeDistribution runtime = runtime_by(bearing, expected, elapsed);
  Contract& contract = job.contract;
  contract.runtime = runtime;
  contract.has_left_model = !bearing.progress.fits;
  const bool is_all_followed = bearing.progress.fits && expected.launches.size() == 1 &&
                               expected.outside < 0.1 * expected.whole.median;
  contract.done = is_all_followed ? std::optional{bearing.progress.done} : std::nullopt;

  constexpr core::Seconds kSlack{5};
  const bool drifts =
      runtime.low() > expected.whole.high() + kSlack || runtime.high() < expected.whole.low() - kSlack;
  if ((!drifts && bearing.progress.fits) || std::exchange(contract.is_broken, true)) return;
  const std::string cause = cause_of_drift(bearing, expected);
  job.record.remark = "it is predicted afresh from its progress: " + cause;
  job.journal({now, core::ActionKind::contract, true, "kept", "broken", cause});
}

/// Returns whether a check was started.
bool start_check(Context& context, TrackedJobs& jobs, const TrackedJob& job, const JobSkeletons& skeletons,
                 const scheduling::NodeMap& nodes) {
  const bool uses_mpi = std::ranges::any_of(
      skeletons.launches, [](const Launch& each) { return each.skeleton.summary.uses_mpi; });
  Expectation expected{
      .whole = core::prediction_on(job.record.predictions, job.record.ran_on)->runtime,
      .began = nodes.state().now - std::chrono::round<std::chrono::seconds>(job.slurm.elapsed)};
  if (!skeletons.outside.empty()) expected.outside = skeletons.outside.front().time;
  std::vector<std::string> models;
  for (const auto& [skeleton, ranks] : skeletons.launches) {
    if (skeleton.summary.uses_mpi != uses_mpi) {
      expected.outside += skeleton.summary.launch;
      continue;
    }
    const bool has_course = skeleton.summary.markers != 0 && ranks == skeleton.summary.ranks;
    auto bytes = has_course ? context.cache.skeleton_bytes(skeleton.id) : std::nullopt;
    if (!bytes) return false;
    models.push_back(std::move(*bytes));
    expected.launches.push_back(skeleton.summary.launch);
  }
  const core::Seconds traced =
      std::accumulate(expected.launches.begin(), expected.launches.end(), expected.outside);
  if (models.empty() || traced <= core::Seconds{0}) return false;
  expected.slowdown = expected.whole.median / traced;
  expected.outside *= expected.slowdown;
  for (core::Seconds& launch : expected.launches) launch *= expected.slowdown;
  const scheduling::MappedClass* here = nodes.find(job.record.ran_on);
  if (const auto there = where_traced(skeletons.launches.front().skeleton, nodes); there && here != nullptr)
    expected.cpu_share = here->description.rates.kernels.cpu_share / there->rates.kernels.cpu_share;

  // Not with the quick tasks: a spool that hangs must not hold up the reading of scripts.
  context.slow.run(
      job.slurm.request.user,
      [&worker = context.worker, run = traced_run(job, context), models = std::move(models),
       slowdown = estimator::Slowdown{expected.slowdown, expected.slowdown * expected.cpu_share}] {
        return worker.locate(run, models, slowdown);
      },
      [&context, &jobs, expected, id = job.slurm.id, restarts = job.slurm.restarts](const auto& bearing) {
        const auto found = jobs.find(id);
        if (found == jobs.end() || found->second.slurm.restarts != restarts) return;
        TrackedJob& checked = found->second;
        checked.contract.is_being_checked = false;
        if (bearing.value && *bearing.value && checked.slurm.state == core::JobState::running)
          revise(checked, **bearing.value, expected, context.clock.now());
      });
  return true;
}

}  // namespace

void check_contracts(Context& context, TrackedJobs& jobs, const Predictor& predictor,
                     const scheduling::NodeMap& nodes) {
  const core::Instant now = nodes.state().now;
  std::multimap<core::Instant, TrackedJob*> due;
  for (auto& [id, job] : jobs) {
    if (job.slurm.state == core::JobState::running && job.may.measure && job.slurm.request.batch &&
        job.at_start && !job.record.predictions.empty() && job.slurm.elapsed >= kShortestCheckPeriod &&
        !job.contract.is_being_checked && job.contract.next_check <= now)
      due.emplace(job.contract.next_check, &job);
  }
  std::size_t started = 0;
  for (const auto& [since, job] : due) {
    const core::Seconds period = check_period(job->runtime_on(job->record.ran_on)->median);
    job->contract.next_check = now + std::chrono::ceil<std::chrono::seconds>(period);
    const JobSkeletons skeletons = predictor.skeletons_of(*job);
    job->contract.is_being_checked =
        !was_ended_by_clock(*job, skeletons) && start_check(context, jobs, *job, skeletons, nodes);
    if (job->contract.is_being_checked && ++started == kMaxChecksPerPass) return;
  }
}

}  // namespace skelcast::daemon
