#include "skeleton/program/rank_runs.hpp"

#include <fmt/format.h>

namespace skelcast::skeleton {

std::vector<RankRun> to_runs(std::span<const Rank> ranks) {
  std::vector<RankRun> runs;
  for (const Rank rank : ranks) {
    if (!runs.empty()) {
      RankRun& run = runs.back();
      if (run.count == 1) run.stride = rank - run.first;
      if (rank == run.first + run.count * run.stride) {
        ++run.count;
        continue;
      }
    }
    runs.push_back({.first = rank});
  }
  return runs;
}

std::vector<Rank> to_ranks(std::span<const RankRun> runs) {
  std::vector<Rank> ranks;
  for (const RankRun& run : runs) {
    for (Rank step = 0; step < run.count; ++step) ranks.push_back(run.first + step * run.stride);
  }
  return ranks;
}

bool fits(const RankRun& run, Rank ranks) {
  if (run.count < 1 || run.count > ranks) return false;
  const std::int64_t last = run.first + std::int64_t{run.count - 1} * run.stride;
  return run.first >= 0 && run.first < ranks && last >= 0 && last < ranks;
}

std::string to_string(std::span<const RankRun> runs) {
  constexpr std::size_t kMostShown = 3;
  std::vector<std::string> parts;
  std::int64_t ranks = 0;
  for (const RankRun& run : runs) {
    ranks += run.count;
    if (parts.size() == kMostShown) continue;
    const Rank last = run.first + (run.count - 1) * run.stride;
    if (run.count == 1) {
      parts.push_back(fmt::format("{}", run.first));
    } else if (run.stride == 1) {
      parts.push_back(fmt::format("{}-{}", run.first, last));
    } else if (run.count == 2) {
      parts.push_back(fmt::format("{},{}", run.first, last));
    } else {
      parts.push_back(fmt::format("{}-{}:{}", run.first, last, run.stride));
    }
  }
  if (runs.size() > kMostShown) parts.push_back(fmt::format("... ({} in all)", ranks));
  return fmt::format("{}", fmt::join(parts, ","));
}

}  // namespace skelcast::skeleton
