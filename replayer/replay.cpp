#include "replayer/replay.hpp"

#include <unistd.h>

#include <algorithm>
#include <thread>

#include "replayer/calibration.hpp"
#include "replayer/flush_pacer.hpp"
#include "replayer/interpreter.hpp"
#include "replayer/kernel_mix.hpp"
#include "replayer/rank_operations.hpp"
#include "replayer/schedule.hpp"
#include "replayer/scratch_directory.hpp"
#include "skeleton/budget.hpp"
#include "skeleton/replay/reference.hpp"

namespace skelcast::replayer {
namespace {

using core::Seconds;
using skeleton::replay::Result;

std::uint32_t most_threads(const skeleton::Skeleton& skeleton, skeleton::Rank rank) {
  std::uint32_t threads = 1;
  for_each_of<skeleton::Compute>(skeleton, rank,
                                 [&](const auto& phase) { threads = std::max(threads, phase.threads); });
  return threads;
}

std::vector<std::uint64_t> working_sets_for(const skeleton::Skeleton& skeleton,
                                            const std::optional<Result>& reference) {
  if (!reference || !skeleton.mix.empty()) return choose_working_sets(skeleton);
  return {
      std::ranges::max(reference->calibration.speeds, {}, &skeleton::replay::KernelSpeeds::working_set_bytes)
          .working_set_bytes};
}

/// For each thread. It goes past any cache, but memory takes time to set up, and a short run has a short
/// probe.
std::size_t largest_set_for_mix(const skeleton::Skeleton& skeleton) {
  constexpr double kMebibyte = 1 << 20U;
  const double of_a_rank = std::min(64 + 16 * Seconds(skeleton.launch_time).count(), 2048.0) * kMebibyte;
  return static_cast<std::size_t>(std::max(of_a_rank / skeleton.identity.threads, 32 * kMebibyte));
}

/// A skeleton is its owner's word, so whatever it says, all threads on a host take a third of its memory at
/// most.
std::size_t within_memory(std::size_t bytes, const skeleton::Skeleton& skeleton, skeleton::Rank rank) {
  const auto& hosts = skeleton.layout.host_of_rank;
  const auto neighbours = static_cast<std::size_t>(std::ranges::count(hosts, hosts[rank]));
  const auto memory = static_cast<std::size_t>(::sysconf(_SC_PHYS_PAGES) * ::sysconf(_SC_PAGESIZE));
  return std::min(bytes, memory / 3 / neighbours / most_threads(skeleton, rank));
}

skeleton::replay::Calibration calibrate(const World& world, Team& team, const skeleton::Skeleton& skeleton,
                                        std::span<const std::uint64_t> working_sets, bool is_reference) {
  // A target's speeds only widen the interval, so they get little of its budget.
  const Seconds effort(is_reference ? 0.04 : 0.008);
  std::optional<MixPlayer>& mix = team.first().mix;
  skeleton::replay::Calibration calibration{
      .speeds = measure_speeds(world, team.first().kernels, working_sets, mix ? effort / 8 : effort)};
  if (mix) calibration.mix_rates = measure_mix(world, *mix, 4 * effort);
  const double lowest = -world.reduced(-static_cast<double>(available_instructions()), Reduction::max);
  calibration.instructions = trace::InstructionSet{static_cast<std::uint8_t>(lowest)};
  if (is_reference) calibration.work_scale = measure_work_scale(world, team, skeleton, calibration, effort);
  return calibration;
}

TimeLimits limits_for(const World& world, const skeleton::Skeleton& skeleton, const ReplayOptions& options,
                      bool is_reference) {
  // Starting the launcher and ending the job take about half as long as starting MPI.
  TimeLimits limits{
      .budget = options.budget, .deadline = options.deadline, .unseen_overhead = options.startup / 2};
  // Ranks must agree on every lap, and their start-up times differ.
  limits.unseen_overhead = Seconds(world.reduced(limits.unseen_overhead.count(), Reduction::max));
  if (is_reference) {
    // Its noise enters every later prediction, so it is worth two probes.
    limits.budget = options.budget.value_or(2 * skeleton::probe_budget(skeleton.launch_time));
    limits.every_window = true;
  }
  return limits;
}

bool writes_files(const skeleton::Window& window) {
  bool writes = false;
  for_each_of<skeleton::FileAccess>(
      window, [&](const auto& access) { writes |= access.action != skeleton::FileAction::read; });
  return writes;
}

void run_laps(const skeleton::Skeleton& skeleton, Schedule schedule, Interpreter& interpreter,
              FilePlayer* files, LapTimer& timer, ResultWriter& writer) {
  std::vector<bool> leaves_data;
  leaves_data.reserve(skeleton.windows.size());
  for (const skeleton::Window& window : skeleton.windows) leaves_data.push_back(writes_files(window));

  FlushPacer pacer(skeleton);
  Seconds now = timer.lap().now;
  for (Lap lap = schedule.next(now); !lap.empty(); lap = schedule.next(now)) {
    // A window with file accesses is a lap by itself.
    if (const Seconds rest = pacer.rest_before(lap.front(), now); rest > Seconds(0)) {
      std::this_thread::sleep_for(rest);
      timer.restart();
    }
    for (const std::uint32_t window : lap) interpreter.run(skeleton.windows[window]);
    const LapTime time = timer.lap();
    now = time.now;
    schedule.record(lap, timer.quota_sets_pace() ? time.paced : time.wall);
    for (const std::uint32_t window : lap) {
      writer.add(window, time, share_of_lap(window, lap, skeleton), timer.quota_sets_pace());
    }
    pacer.record(lap.front(), time.wall, now);
    if (leaves_data[lap.front()]) {
      files->discard_writes(skeleton.windows[lap.front()]);
      now = timer.lap().now;
    }
  }
}

}  // namespace

void replay(const World& world, const skeleton::Skeleton& skeleton, const ReplayOptions& options,
            Watchdog& watchdog, ResultWriter& writer) {
  const skeleton::Rank rank = world.rank();
  const std::optional<Result> reference = skeleton::replay::reference_of(skeleton);
  if (reference && !skeleton::replay::belongs_to(*reference, skeleton))
    throw std::runtime_error("the skeleton's reference replay is of another skeleton; record it again");
  const TimeLimits limits = limits_for(world, skeleton, options, !reference);
  LapTimer timer(world, options.process_start);
  const std::unique_ptr<Communicators> communicators = world.communicators_of(skeleton);

  std::optional<ScratchDirectory> scratch;
  std::unique_ptr<FilePlayer> files;
  if (!skeleton.files.empty()) {
    watchdog.remove_at_exit(scratch.emplace(world, options.scratch).path());
    files =
        std::make_unique<FilePlayer>(skeleton, rank, *communicators, scratch->path(), options.scratch_bytes);
  }

  std::optional<MixProgram> program;
  if (!skeleton.mix.empty()) program.emplace(skeleton.mix);
  const std::vector<std::uint64_t> working_sets = working_sets_for(skeleton, reference);
  Team team(most_threads(skeleton, rank),
            within_memory(program ? largest_set_for_mix(skeleton) : working_sets.back(), skeleton, rank),
            program ? &*program : nullptr);
  Result result{.sample = skeleton::replay::sample_digest(skeleton),
                .calibration = calibrate(world, team, skeleton, working_sets, !reference),
                .startup = options.startup};
  timer.lap();
  result.calibration.has_quota = timer.has_quota();
  result.calibration.cpu_share = timer.cpu_share();
  writer.describe(result);

  // Last of all, so that the link is as busy when the first lap starts as it is in the middle of a run.
  const std::unique_ptr<Messenger> messenger = communicators->connect(skeleton);
  Interpreter interpreter(skeleton, rank, reference ? reference->calibration : result.calibration, team,
                          *messenger, files.get());
  run_laps(skeleton, Schedule(skeleton, limits), interpreter, files.get(), timer, writer);

  // A target must sleep exactly as the reference did, so the reference keeps the share that it used.
  if (reference) result.calibration.cpu_share = timer.cpu_share();
  writer.describe(result);
}

}  // namespace skelcast::replayer
