#include "replayer/work.hpp"

#include <algorithm>

#include "replayer/kernel_mix.hpp"
#include "skeleton/replay/load.hpp"

namespace skelcast::replayer {

Work work_for(const skeleton::Compute& phase, const skeleton::replay::Calibration& reference) {
  // Choosing and starting four kernels would itself take a good part of a phase this short.
  constexpr core::Seconds kShortestMixed{2e-6};
  const core::Seconds each_thread = core::Seconds(phase.cpu_time) / phase.threads;
  const bool mixed = each_thread >= kShortestMixed;
  if (!reference.mix_rates.empty()) {
    return {.threads = mixed ? phase.threads : 1,
            .mix_time = each_thread * reference.work_scale,
            .mix_rates = reference.mix_rates};
  }
  const auto& [bytes, rates] = mixed ? nearest_speeds(reference.speeds, phase) : reference.speeds.front();
  const KernelMix mix = mixed ? fit_mix(phase, rates) : KernelMix{.scalar = 1};

  Work work{.working_set_bytes = bytes, .threads = mixed ? phase.threads : 1};
  const double seconds = each_thread.count() * reference.work_scale;
  for (const core::Kernel kernel : core::kKernels) {
    work.units[static_cast<std::size_t>(kernel)] =
        static_cast<std::uint64_t>(seconds * mix.share_of(kernel) * rates[kernel]);
  }
  return work;
}

double sleeping_share(const skeleton::Skeleton& skeleton, double reference_cpu_share) {
  using skeleton::replay::Demand;
  const skeleton::replay::Load load = skeleton::replay::load_of(skeleton);
  const double running = load[Demand::cpu_seconds] / std::max(1U, skeleton.identity.threads);
  const double off_cpu = load[Demand::off_cpu_seconds];
  const double held_back = running * (1 / reference_cpu_share - 1);
  // The sampled windows hold only a few long stalls, so their total is no closer than this to its mean.
  const double doubt = held_back + 0.1 * running;
  return off_cpu > held_back + doubt ? 1 - held_back / off_cpu : 0;
}

}  // namespace skelcast::replayer
