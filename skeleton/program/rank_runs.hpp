// Lists of ranks as arithmetic runs, which keeps regular lists the same size at any rank count.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "skeleton/operation.hpp"

namespace skelcast::skeleton {

/// The ranks first, first + stride, ..., `count` of them.
struct RankRun {
  Rank first = 0;
  Rank count = 1;
  Rank stride = 1;

  bool operator==(const RankRun&) const = default;
};

/// Keeps the order of `ranks`.
[[nodiscard]] std::vector<RankRun> to_runs(std::span<const Rank> ranks);

[[nodiscard]] std::vector<Rank> to_ranks(std::span<const RankRun> runs);

/// Whether the run is not empty and lies within a world of this many ranks.
[[nodiscard]] bool fits(const RankRun& run, Rank ranks);

/// Such as "0,2-14:4,16-31". A long list is cut short, with a count of its ranks.
[[nodiscard]] std::string to_string(std::span<const RankRun> runs);

}  // namespace skelcast::skeleton
