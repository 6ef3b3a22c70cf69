// Skeletons that several test files use.
#pragma once

#include <functional>

#include "skeleton/build.hpp"
#include "tests/skeleton/synthetic/programs.hpp"

namespace skelcast::skeleton {

using Program = std::function<void(synthetic::Launch&)>;

inline trace::Trace trace_of(Rank ranks, const Program& program) {
  synthetic::Launch launch(ranks);
  program(launch);
  return std::move(launch).finish();
}

inline Skeleton skeleton_of(Rank ranks, const Program& program, const BuildOptions& options = {}) {
  return build_skeleton(trace_of(ranks, program), options);
}

inline Skeleton stencil_skeleton(const Pattern& grid, int steps = 40) {
  return skeleton_of(grid.extents[0] * grid.extents[1] * grid.extents[2],
                     [&](synthetic::Launch& launch) { run_stencil(launch, {.grid = grid, .steps = steps}); });
}

/// The sum of `measure` over the operations of one kind, as the weights estimate it for the whole run.
template <typename Kind, typename Measure>
double weighted_sum(const Skeleton& skeleton, Measure measure) {
  double sum = 0;
  for (const Window& window : skeleton.windows) {
    for (const std::vector<Operation>& operations : window.operations) {
      for (const Operation& operation : operations) {
        if (const auto* own = std::get_if<Kind>(&operation))
          sum += window.weight * static_cast<double>(std::invoke(measure, *own));
      }
    }
  }
  return sum;
}

}  // namespace skelcast::skeleton
