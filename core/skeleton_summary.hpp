// All that the daemon knows of a skeleton. The skeleton itself is its owner's data, and only processes
// that run as that owner parse it.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "core/digest.hpp"
#include "core/job/outcome.hpp"
#include "core/time.hpp"

namespace skelcast::core {

struct SkeletonSummary {
  /// The run identity: executable, arguments, ranks, threads and inputs.
  Digest identity;
  /// The program's file name, without its folder.
  std::string program;
  std::uint32_t ranks = 0;
  std::uint32_t nodes = 0;
  std::uint32_t threads = 1;
  Seconds traced{0};
  TimeParts parts;
  /// What one pass over the windows took in the traced run.
  Seconds sampled{0};
  bool has_reference = false;
  /// The run was killed, or tracing gave up, before the end.
  bool partial = false;
  std::vector<std::string> warnings;

  bool operator==(const SkeletonSummary&) const = default;
};

}  // namespace skelcast::core
