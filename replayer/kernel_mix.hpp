// Chooses the kernels that stand in for one compute phase. Pure.
#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <vector>

#include "core/rates.hpp"
#include "skeleton/replay/result.hpp"
#include "skeleton/skeleton.hpp"

namespace skelcast::replayer {

/// Shares of the phase's CPU time on the reference. They add up to 1.
struct KernelMix {
  double scalar = 0;
  double simd = 0;
  double stream = 0;
  double chase = 0;

  [[nodiscard]] double share_of(core::Kernel kernel) const;
};

/// Matches the phase's hardware counts if it has them, and otherwise the pace at which it touched memory.
/// `rates` are the reference's, over a working set of about the phase's size.
[[nodiscard]] KernelMix fit_mix(const skeleton::Compute& phase, const core::KernelRates& rates);

/// The few sizes, each a thread's, at which the kernels are calibrated and run: those that hold the most CPU
/// time. Rising, and never empty.
[[nodiscard]] std::vector<std::uint64_t> choose_working_sets(const skeleton::Skeleton& skeleton);

/// The entry whose size is nearest, by ratio, to what one thread of the phase touches.
[[nodiscard]] const skeleton::replay::KernelSpeeds& nearest_speeds(
    std::span<const skeleton::replay::KernelSpeeds> speeds, const skeleton::Compute& phase);

}  // namespace skelcast::replayer
