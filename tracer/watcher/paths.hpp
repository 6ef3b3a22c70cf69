// Guesses the path that a program takes through a sampled address, from where the other samples fell.
#pragma once

#include <set>
#include <span>
#include <vector>

#include "tracer/watcher/instruction.hpp"

namespace skelcast::watcher {

struct Path {
  std::vector<Instruction> instructions;
  bool is_loop = false;
  /// The branches after which both ways are sampled.
  std::set<CodeAddress> going_either_way;
};

/// One turn of the loop around `address`, or as much of the way on as is likely. `sampled` is in rising
/// order.
[[nodiscard]] Path likely_path(const CodeStore& code, CodeAddress address,
                               std::span<const CodeAddress> sampled);

/// The accesses of a loop whose addresses only advance by a step.
struct Streams {
  /// All together, in one turn.
  std::uint16_t bytes = 0;
  /// Where the samples fall that waited for them.
  std::set<CodeAddress> waits;
};

[[nodiscard]] Streams streams_of(const Path& path);

}  // namespace skelcast::watcher
