// A master that answers each worker's request with its next task. The tasks stay the same at any number of
// workers.
#pragma once

#include "core/time.hpp"
#include "skeleton/operation.hpp"

namespace skelcast::skeleton {

struct Farm {
  /// The time that one rank spends on each task, outside MPI and without waiting.
  struct Work {
    core::Seconds mean{0};
    double variation = 0;  ///< The standard deviation over the mean.
    double cpu_share = 1;  ///< The rest is sleep, which no CPU shortens.

    bool operator==(const Work&) const = default;
  };

  Rank master = 0;
  double tasks = 0;
  Work task;
  Work service;
  /// For each task: a worker's time in files, and the request and the answer together.
  core::Seconds file_time{0};
  double bytes = 0;
  /// The master's time before its first answer and after its last.
  core::Seconds alone{0};

  bool operator==(const Farm&) const = default;
};

}  // namespace skelcast::skeleton
