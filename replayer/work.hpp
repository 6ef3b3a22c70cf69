// Turns a traced compute phase into fixed work and sleep, by the reference's calibration. Pure.
#pragma once

#include "core/time.hpp"
#include "replayer/team.hpp"
#include "skeleton/replay/result.hpp"
#include "skeleton/skeleton.hpp"

namespace skelcast::replayer {

[[nodiscard]] Work work_for(const skeleton::Compute& phase, const skeleton::replay::Calibration& reference);

/// The share of the traced time off the CPU that the program spent asleep. The rest it was throttled or
/// preempted, which a replay meets for itself wherever it runs and must not act out as well.
[[nodiscard]] double sleeping_share(const skeleton::Skeleton& skeleton, double reference_cpu_share);

}  // namespace skelcast::replayer
