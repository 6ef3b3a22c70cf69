// A job's priority in the simulated Slurm, before any site factor.
#pragma once

#include <cstdint>
#include <optional>

#include "simulator/fair_share.hpp"

namespace skelcast::simulator {

/// Order of arrival as weights: a point of priority is a second of waiting, and age never stops counting.
inline constexpr core::SiteWeights kPointASecond{.age = 100'000'000, .max_age = core::Seconds{1e8}};

/// For a site whose own weights are not at hand: fair share that weighs ten times as much as age.
inline constexpr core::PriorityWeights kHeavyFairShare{.site = {.age = 1000, .largest_other = 10'000},
                                                       .fair_share = 10'000};

class Multifactor {
 public:
  /// `workload` must outlive it.
  explicit Multifactor(const Workload& workload);

  void start(JobIndex job, core::Instant now);
  void finish(JobIndex job, core::Instant now);

  /// False, and nothing changes, until PriorityCalcPeriod has passed.
  bool recalculate(core::Instant now);

  /// Age, fair share and size, as of the last recalculation.
  [[nodiscard]] std::int64_t priority_of(JobIndex job) const;

 private:
  const Workload* workload_;
  std::optional<FairShare> fair_share_;
  core::Instant recalculated_;
};

}  // namespace skelcast::simulator
