// Measures the kernels on all ranks at once, so that they compete for memory as the program's ranks did.
// Each function is collective over the world, and gives every rank the same answer.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "replayer/team.hpp"
#include "replayer/world.hpp"
#include "skeleton/replay/result.hpp"
#include "skeleton/skeleton.hpp"

namespace skelcast::replayer {

/// Spends about `effort` of CPU time.
[[nodiscard]] std::vector<skeleton::replay::KernelSpeeds> measure_speeds(
    const World& world, Kernels& kernels, std::span<const std::uint64_t> working_sets, core::Seconds effort);

/// The same for the parts of a code mix.
[[nodiscard]] std::vector<double> measure_mix(const World& world, MixPlayer& player, core::Seconds effort);

/// Runs some of this rank's compute phases, and returns the factor on their work that would make it take the
/// traced CPU time. Kernels that take turns find colder caches and another clock rate than they did alone.
[[nodiscard]] double measure_work_scale(const World& world, Team& team, const skeleton::Skeleton& skeleton,
                                        const skeleton::replay::Calibration& calibration,
                                        core::Seconds effort);

}  // namespace skelcast::replayer
