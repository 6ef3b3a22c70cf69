#include "replayer/calibration.hpp"

#include <algorithm>
#include <array>

#include "replayer/clocks.hpp"
#include "replayer/rank_operations.hpp"
#include "replayer/work.hpp"

namespace skelcast::replayer {

std::vector<skeleton::replay::KernelSpeeds> measure_speeds(const World& world, Kernels& kernels,
                                                           std::span<const std::uint64_t> working_sets,
                                                           core::Seconds effort) {
  const core::Seconds each = effort / static_cast<double>(working_sets.size() * core::kKernels.size());
  std::vector<skeleton::replay::KernelSpeeds> speeds;
  world.barrier();
  for (const std::uint64_t bytes : working_sets) {
    // One pass brings the set into whichever cache can hold it.
    kernels.run(core::Kernel::stream, bytes / kLineBytes, bytes);
    speeds.push_back({bytes, kernels.measure(each, bytes)});
  }
  for (auto& [bytes, rates] : speeds) {
    world.reduce(rates.per_second, Reduction::sum);
    for (double& rate : rates.per_second) rate /= world.ranks();
  }
  return speeds;
}

std::vector<double> measure_mix(const World& world, MixPlayer& player, core::Seconds effort) {
  world.barrier();
  std::vector<double> rates = player.measure(effort);
  world.reduce(rates, Reduction::sum);
  for (double& rate : rates) rate = std::clamp(rate / world.ranks(), 1.0, 1e11);
  return rates;
}

double measure_work_scale(const World& world, Team& team, const skeleton::Skeleton& skeleton,
                          const skeleton::replay::Calibration& calibration, core::Seconds effort) {
  // Shorter phases would mostly measure the interpreter, whose cost stands in for the tracer's.
  constexpr std::chrono::microseconds kShortestRehearsed{2};
  const auto longest = std::chrono::duration_cast<std::chrono::nanoseconds>(effort / 8);
  std::vector<skeleton::Compute> phases;
  core::Seconds available{0};
  for_each_of<skeleton::Compute>(skeleton, world.rank(), [&](skeleton::Compute phase) {
    if (phase.cpu_time < kShortestRehearsed) return;
    phase.cpu_time = std::min(phase.cpu_time, longest * phase.threads);
    available += phase.cpu_time / phase.threads;
    phases.push_back(phase);
  });

  // Every n-th phase, so that the whole run has its say.
  const auto stride = static_cast<std::size_t>(available / effort) + 1;
  core::Seconds intended{0};
  const auto start = process_cpu_time();
  for (std::size_t index = 0; index < phases.size(); index += stride) {
    team.run(work_for(phases[index], calibration));
    intended += phases[index].cpu_time;
  }
  std::array times{intended.count(), core::Seconds(process_cpu_time() - start).count()};
  world.reduce(times, Reduction::sum);
  constexpr double kShortestTelling = 1e-3;
  return times[0] < kShortestTelling ? 1 : std::clamp(times[0] / times[1], 0.25, 4.0);
}

}  // namespace skelcast::replayer
