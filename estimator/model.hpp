// Predicts a launch with no probe, by whichever model fits its skeleton. Pure and repeatable.
#pragma once

#include "estimator/task_graph/task_graph.hpp"

namespace skelcast::estimator {

/// For a task farm anywhere, and at another size for ranks that share nothing but a file system.
[[nodiscard]] bool suits_petri_net(const skeleton::Skeleton& skeleton, const GraphTarget& target);

/// By the Petri net where that suits, and else by the task graph, whose terms it has.
[[nodiscard]] core::OrAbstention<core::RuntimeDistribution> predict_from_model(
    const skeleton::Skeleton& skeleton, const core::NodeRates& traced_on, const GraphTarget& target);

}  // namespace skelcast::estimator
