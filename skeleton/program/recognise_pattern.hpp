// Names the shape of a run's communication from who sent how much to whom.
#pragma once

#include <cstdint>
#include <vector>

#include "skeleton/program/pattern.hpp"

namespace skelcast::skeleton {

/// All messages from one rank to another.
struct Flow {
  Rank sender = 0;
  Rank receiver = 0;
  std::uint64_t messages = 0;
  std::uint64_t bytes = 0;
};

struct Traffic {
  Rank ranks = 1;
  std::vector<Flow> flows;        ///< One for each ordered pair of different ranks that communicated.
  std::uint64_t collectives = 0;  ///< Calls, over all ranks.
  std::uint64_t collective_bytes = 0;
  std::uint64_t all_to_all_bytes = 0;  ///< The part of `collective_bytes` moved by the Alltoall family.
};

/// A twentieth of the traffic may stray from the shape, as set-up and output often do.
[[nodiscard]] Pattern recognise_pattern(const Traffic& traffic);

}  // namespace skelcast::skeleton
