// One class or part of the simulated machine: a pool of processors and GPUs, and the planner's view of what
// runs on it.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "simulator/workload.hpp"

namespace skelcast::simulator {

struct RunningJob {
  JobIndex job = 0;
  Resources takes;
  core::Instant started;
  /// When the planner expects the processors back, which is never after `limit_end`.
  core::Instant planned_end;
  core::Instant limit_end;
  /// For a promoted job, the blocked job whose start is protected. `planned_end` is that start.
  std::optional<JobIndex> protects;
};

/// The start that is planned for the first job that does not fit.
struct Reservation {
  JobIndex job = 0;
  core::Instant start;
  /// What it will not need then.
  Resources spare;
};

class Pool {
 public:
  explicit Pool(Resources size) : free_(size) {}

  [[nodiscard]] Resources free() const { return free_; }

  /// By planned end.
  [[nodiscard]] std::span<const RunningJob> running() const { return running_; }

  void start(const RunningJob& job);
  void finish(JobIndex job);

  /// A job that has outlived its planned end is planned to its limit. Returns those jobs as they were.
  std::vector<RunningJob> expire(core::Instant now);

  /// Protection holds one blocked job's start. For any other, a promoted job counts to its full limit.
  void lift_protection_unless_for(JobIndex blocked);

  /// At the earliest planned end that makes room. The job must not fit now, but fit the empty pool.
  [[nodiscard]] Reservation reserve(JobIndex job, Resources needs) const;

 private:
  void plan_to_limit(std::size_t position);

  Resources free_;
  std::vector<RunningJob> running_;
};

}  // namespace skelcast::simulator
