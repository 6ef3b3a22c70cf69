// The parts of the service benchmark. Each prints one table.
#pragma once

#include <algorithm>
#include <cmath>
#include <vector>

namespace skelcast::bench {

void time_job_submit();
void compare_sbatch_rates();
void load_the_queue();
void load_many_nodes();
void time_answers();

/// By nearest rank: a share of 1 gives the largest.
[[nodiscard]] inline double percentile(std::vector<double> values, double share) {
  std::ranges::sort(values);
  const auto rank = static_cast<std::size_t>(std::ceil(share * static_cast<double>(values.size())));
  return values.at(std::max<std::size_t>(rank, 1) - 1);
}

}  // namespace skelcast::bench
