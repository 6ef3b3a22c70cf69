// A skeleton with its reference, and a replay on some target, give the time of the whole launch there.
//
// The prediction is the traced time plus the difference between the two replays, so whatever the skeleton
// misses in both cancels. Pure.
#pragma once

#include "core/prediction.hpp"
#include "skeleton/replay/result.hpp"
#include "skeleton/skeleton.hpp"

namespace skelcast::estimator::replay {

/// Whether the target lacks instructions that the program used, and for which it is not sure to have a
/// fallback.
[[nodiscard]] bool may_not_run_on(const skeleton::Skeleton& skeleton, const skeleton::replay::Result& target);

/// The reference itself is a valid `target`, for the machine where the trace was taken.
/// Abstains when the skeleton has no reference, the result is another skeleton's, the replay reached too
/// little of the run, or the reference is far from the traced time. Throws core::FormatError on a damaged
/// reference.
[[nodiscard]] core::OrAbstention<core::RuntimeDistribution> predict_launch(
    const skeleton::Skeleton& skeleton, const skeleton::replay::Result& target);

}  // namespace skelcast::estimator::replay
