// What Skelcast did for the jobs that have ended since the daemon started, and why not more. It names no user
// and no job.
#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <string_view>

#include "core/time.hpp"

namespace skelcast::daemon {

struct TrackedJob;

struct Coverage {
  struct Amount {
    std::uint64_t jobs = 0;
    double core_hours = 0;
  };

  struct Service {
    std::string_view name;
    Amount given{};
    /// Jobs that went without, by a reason that is one of a fixed few.
    std::map<std::string_view, std::uint64_t> reasons{};
  };

  /// Takes a job that ran, once. In shadow mode, one that would have been placed counts as placed.
  void count(const TrackedJob& job);

  Amount all;
  std::array<Service, 4> services{{{"predicted"}, {"watched"}, {"probed"}, {"placed"}}};

  /// The predicted jobs that completed or timed out, the sum of their accuracies, and those within the 90%
  /// bound.
  std::uint64_t scored = 0;
  double accuracy = 0;
  std::uint64_t within_bound = 0;
  /// Promoted jobs that outlasted their gaps, and how long they kept others waiting.
  std::uint64_t overruns = 0;
  core::Seconds delay{0};
};

}  // namespace skelcast::daemon
