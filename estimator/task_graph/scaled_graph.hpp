// A regular program with its rank count as a parameter: one rank's operations with relative peers, which
// every rank of a grid of any size then runs, each with compute times drawn afresh. Waiting grows with the
// rank count because a rank waits for the slowest of more draws.
#pragma once

#include <cstddef>
#include <vector>

#include "estimator/task_graph/fabric.hpp"
#include "estimator/task_graph/task_graph.hpp"

namespace skelcast::estimator::task_graph {

class ScaledGraph {
 public:
  /// Abstains when the skeleton does not say what another number of ranks would do. Refers to the skeleton.
  [[nodiscard]] static core::OrAbstention<ScaledGraph> of(const skeleton::Skeleton& skeleton,
                                                          ProblemScaling scaling);

  /// What each rank does in one pass over the windows.
  [[nodiscard]] std::size_t operations() const;

  /// Each window's mean time over the passes, on as many ranks as the machine has. Equal calls draw alike.
  [[nodiscard]] std::vector<Seconds> evaluate(const Machine& machine, std::size_t passes) const;

 private:
  ScaledGraph(const skeleton::Skeleton& skeleton, ProblemScaling scaling);

  const skeleton::Skeleton* skeleton_;
  ProblemScaling scaling_;
  Rank model_rank_;
  double variation_;  ///< Of one phase among the ranks: standard deviation over mean.
};

}  // namespace skelcast::estimator::task_graph
