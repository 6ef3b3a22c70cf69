// The few facts about a skeleton that the daemon and the estimator keep at hand.
#pragma once

#include "core/skeleton_summary.hpp"
#include "skeleton/skeleton.hpp"

namespace skelcast::skeleton {

[[nodiscard]] core::SkeletonSummary summarise(const Skeleton& skeleton);

}  // namespace skelcast::skeleton
