// Skeletons whose time on any machine is known in closed form.
#pragma once

#include <functional>
#include <vector>

#include "core/rates.hpp"
#include "skeleton/skeleton.hpp"

namespace skelcast::test {

using Operations = std::vector<skeleton::Operation>;

[[nodiscard]] inline skeleton::Compute computing(double seconds) {
  return {.cpu_time = std::chrono::round<std::chrono::nanoseconds>(core::Seconds{seconds})};
}

/// One rank a node, and one window that stands for `repeats` like it in a run of `seconds`.
[[nodiscard]] inline skeleton::Skeleton repeated(skeleton::Rank ranks, double repeats, double seconds,
                                                 const std::function<Operations(skeleton::Rank)>& program) {
  skeleton::Skeleton made{.ranks = ranks, .traced_time = computing(seconds).cpu_time};
  made.launch_time = made.traced_time;
  made.pattern = {.kind = skeleton::PatternKind::ring, .extents = {ranks, 1, 1}};
  made.strata = {{.slices = repeats}};
  made.communicators.emplace_back();
  made.windows = {{.weight = repeats, .traced_duration = computing(seconds / repeats).cpu_time}};
  for (skeleton::Rank rank = 0; rank < ranks; ++rank) {
    made.layout.hosts.push_back("n" + std::to_string(rank));
    made.layout.host_of_rank.push_back(rank);
    made.communicators[0].members.push_back(rank);
    made.windows[0].operations.push_back(program(rank));
  }
  return made;
}

/// Links so fast that they take no time.
[[nodiscard]] inline core::NodeRates instant_links(double speed = 1) {
  const core::LinkRates link{.bytes_per_second = 1e18};
  return {.kernels = {{speed, speed, speed, speed}}, .within_node = link, .between_nodes = link};
}

}  // namespace skelcast::test
