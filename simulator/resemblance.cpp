#include "simulator/resemblance.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace skelcast::simulator {
namespace {

std::string things_to_check(const Workload& workload) {
  std::string advice = "Check the machine's size";
  const auto is_elsewhere = [&](const LoggedJob& job) {
    return job.partition != workload.jobs.front().partition;
  };
  if (workload.parts.empty() && std::ranges::any_of(workload.jobs, is_elsewhere))
    advice += ", give --partitions if they have nodes of their own";
  if (!workload.priority) advice += ", give --slurm-conf for the site's priorities";
  return advice + "; limits on users, reservations and outages are not simulated";
}

}  // namespace

bool are_alike(core::Seconds one, core::Seconds other) {
  const auto [shorter, longer] = std::minmax(one, other);
  return longer <= 2 * shorter || longer - shorter <= std::chrono::minutes{5};
}

std::vector<std::string> resemblance_warnings(const Workload& workload, const Metrics& logged,
                                              const Metrics& stock) {
  for (const auto& [name, figure] :
       {std::pair{"mean wait", &Metrics::mean_wait},
        std::pair{"wait weighted by core-hours", &Metrics::weighted_mean_wait}}) {
    if (are_alike(logged.*figure, stock.*figure)) continue;
    return {fmt::format("the simulation does not resemble the log: the {} is {} under easy, and was {}. {}",
                        name, core::format_duration(stock.*figure), core::format_duration(logged.*figure),
                        things_to_check(workload))};
  }
  return {};
}

}  // namespace skelcast::simulator
