#include "replayer/kernel_mix.hpp"

#include <algorithm>
#include <bit>
#include <map>

#include "replayer/kernels.hpp"
#include "replayer/rank_operations.hpp"

namespace skelcast::replayer {
namespace {

constexpr std::uint64_t kSmallestWorkingSet = 16 << 10U;
/// Past any one rank's share of a last-level cache. More would only take longer to set up.
constexpr std::uint64_t kLargestWorkingSet = 64 << 20U;
constexpr std::size_t kMostWorkingSets = 3;

/// The tracer counts the pages touched in about this long.
constexpr core::Seconds kWorkingSetInterval{0.01};
constexpr double kMostMemoryShare = 0.9;
/// Of the time that is not memory's, where floating-point operations were not counted.
constexpr double kUsualSimdShare = 0.2;

std::uint64_t thread_working_set(const skeleton::Compute& phase) {
  return std::clamp(phase.working_set_bytes / phase.threads, kSmallestWorkingSet, kLargestWorkingSet);
}

/// Stalled cycles say how much of the time is memory's, and the misses in that time say whether it is the
/// many overlapped ones of streaming or the few exposed ones of chasing.
KernelMix fit_to_counts(const skeleton::WorkCounts& counts, double seconds, const core::KernelRates& rates) {
  constexpr double kUnstalledInstructionsPerCycle = 2;
  const double per_cycle = static_cast<double>(counts.instructions) / static_cast<double>(counts.cycles);
  const double stalled = std::clamp(1 - per_cycle / kUnstalledInstructionsPerCycle, 0.0, kMostMemoryShare);
  const double misses = static_cast<double>(counts.cache_misses) / seconds;
  const double streaming = rates[core::Kernel::stream];
  const double chasing = rates[core::Kernel::chase];

  KernelMix mix;
  if (misses >= stalled * streaming) {
    mix.stream = std::min(misses / streaming, kMostMemoryShare);
  } else if (misses <= stalled * chasing) {
    mix.chase = misses / chasing;
  } else {
    mix.stream = (misses - stalled * chasing) / (streaming - chasing);
    mix.chase = stalled - mix.stream;
  }
  const double rest = 1 - mix.stream - mix.chase;
  const double flops = static_cast<double>(counts.floating_point) / seconds;
  mix.simd = counts.floating_point == 0
                 ? kUsualSimdShare * rest
                 : std::min(rest, flops / (rates[core::Kernel::simd] * kFlopsPerSimdUnit));
  mix.scalar = rest - mix.simd;
  return mix;
}

/// A phase touched its working set at least once in the tracer's interval, which takes a known share of it.
/// Nothing tells the other kernels apart, so they keep fixed proportions.
KernelMix fit_to_working_set(const skeleton::Compute& phase, const core::KernelRates& rates) {
  const double lines = static_cast<double>(phase.working_set_bytes) / phase.threads / kLineBytes;
  const double touching = lines / rates[core::Kernel::stream] / kWorkingSetInterval.count();
  const double memory = std::min(touching, kMostMemoryShare);
  return {.scalar = (1 - kUsualSimdShare) * (1 - memory),
          .simd = kUsualSimdShare * (1 - memory),
          .stream = 0.8 * memory,
          .chase = 0.2 * memory};
}

}  // namespace

double KernelMix::share_of(core::Kernel kernel) const {
  return std::array{scalar, simd, stream, chase}[static_cast<std::size_t>(kernel)];
}

KernelMix fit_mix(const skeleton::Compute& phase, const core::KernelRates& rates) {
  const double seconds = core::Seconds(phase.cpu_time).count();
  if (!phase.counts || phase.counts->cycles == 0 || seconds <= 0) return fit_to_working_set(phase, rates);
  return fit_to_counts(*phase.counts, seconds, rates);
}

std::vector<std::uint64_t> choose_working_sets(const skeleton::Skeleton& skeleton) {
  std::map<std::uint64_t, double> time_by_size;
  for (const skeleton::Window& window : skeleton.windows) {
    for_each_of<skeleton::Compute>(window, [&](const skeleton::Compute& phase) {
      const std::uint64_t bytes = thread_working_set(phase);
      time_by_size[std::bit_floor(bytes + bytes / 2)] +=
          window.weight * core::Seconds(phase.cpu_time).count();
    });
  }
  while (time_by_size.size() > kMostWorkingSets) {
    time_by_size.erase(
        std::ranges::min_element(time_by_size, {}, [](const auto& entry) { return entry.second; }));
  }
  std::vector<std::uint64_t> sizes;
  sizes.reserve(time_by_size.size());
  for (const auto& [bytes, time] : time_by_size) sizes.push_back(bytes);
  if (sizes.empty()) sizes.push_back(kSmallestWorkingSet);
  return sizes;
}

const skeleton::replay::KernelSpeeds& nearest_speeds(std::span<const skeleton::replay::KernelSpeeds> speeds,
                                                     const skeleton::Compute& phase) {
  const auto wanted = static_cast<double>(thread_working_set(phase));
  return *std::ranges::min_element(speeds, {}, [wanted](const skeleton::replay::KernelSpeeds& entry) {
    const auto offered = static_cast<double>(entry.working_set_bytes);
    return std::max(offered / wanted, wanted / offered);
  });
}

}  // namespace skelcast::replayer
