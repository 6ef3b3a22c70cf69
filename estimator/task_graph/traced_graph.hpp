// Evaluates a skeleton's windows as they were traced: every rank's own operations, with MPI's rules for which
// must wait for which. The traced phases are the sample of the job's variation, so nothing is drawn.
#pragma once

#include <vector>

#include "estimator/task_graph/fabric.hpp"
#include "skeleton/skeleton.hpp"

namespace skelcast::estimator::task_graph {

/// The time of each window, without its file accesses. Throws std::invalid_argument for one that deadlocks.
[[nodiscard]] std::vector<Seconds> evaluate_traced(const skeleton::Skeleton& skeleton,
                                                   const Machine& machine);

}  // namespace skelcast::estimator::task_graph
