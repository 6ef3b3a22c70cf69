// The simulated cluster and its EASY backfill scheduler, which knows nothing of Skelcast.
#pragma once

#include <cstdint>
#include <deque>
#include <functional>
#include <optional>
#include <queue>
#include <span>
#include <vector>

#include "core/job/mark.hpp"
#include "simulator/multifactor.hpp"
#include "simulator/pool.hpp"

namespace skelcast::simulator {

/// As in Slurm, a pass looks only so far down the queue. No reference schedule comes near this.
inline constexpr std::size_t kBackfillDepth = 2000;

struct WaitingJob {
  JobIndex job = 0;
  /// How long the planner takes the job to run.
  Duration planned{0};
  /// The class that it is narrowed to.
  std::optional<ClassIndex> only_on;
  std::int32_t site_factor = 0;

  /// The machine fills in the rest.
  Resources needs;
  std::optional<ClassIndex> home;
  std::int64_t own_priority = 0;

  /// The queue is in order of this, then of arrival.
  [[nodiscard]] std::int64_t priority() const { return own_priority + site_factor; }
};

enum class BackfillOrder : std::uint8_t { queue, shortest_first };

struct Start {
  core::Instant time;
  ClassIndex node_class = 0;
  bool promoted = false;
};

class Machine {
 public:
  /// `workload` must outlive the machine.
  Machine(const Workload& workload, BackfillOrder order);

  void submit(WaitingJob job);

  /// Works out the queue's priorities afresh if Slurm would have done so since the last call.
  void recalculate(core::Instant now);

  /// A policy may change `site_factor` and `only_on`, and calls `reorder` after changing a factor.
  [[nodiscard]] std::deque<WaitingJob>& queue() { return queue_; }
  [[nodiscard]] const std::deque<WaitingJob>& queue() const { return queue_; }
  void reorder();

  /// The next time at which a job ends or outlives its plan. Empty when nothing runs.
  [[nodiscard]] std::optional<core::Instant> next_event() const;

  /// Whether some waiting job is no larger than what is free.
  [[nodiscard]] bool has_room_for_any() const;

  /// Ends one of the jobs that are due, in order of arrival. Empty when there is none left.
  std::optional<JobIndex> finish_one(core::Instant now);

  /// Plans overdue jobs to their limits, and counts the promoted ones among them.
  std::size_t expire(core::Instant now);

  /// One pass: starts jobs from the head of the queue, gives the first that does not fit a class the only
  /// reservation there, and backfills around it.
  void schedule(core::Instant now);

  /// Starts a waiting job on the class that it is narrowed to, and protects the blocked job's start.
  void promote(JobIndex job, const core::Promotion& promotion, core::Instant now);

  [[nodiscard]] ClassIndex pools() const { return static_cast<ClassIndex>(pools_.size()); }
  [[nodiscard]] const Pool& pool(ClassIndex node_class) const { return pools_[node_class]; }

  /// As of the last pass. Empty when no job is blocked on the class.
  [[nodiscard]] const std::optional<Reservation>& reservation(ClassIndex node_class) const {
    return reservations_[node_class];
  }

  /// By job. Valid for the jobs that have started.
  [[nodiscard]] std::span<const Start> starts() const { return starts_; }

 private:
  using Ending = std::pair<core::Instant, JobIndex>;

  [[nodiscard]] bool may_use(const WaitingJob& job, ClassIndex node_class) const;
  [[nodiscard]] bool has_room_for(const WaitingJob& job) const;
  bool try_start(const WaitingJob& job, core::Instant now);
  bool try_reserve(const WaitingJob& job);
  void backfill(std::size_t first, std::size_t last, core::Instant now);
  void run(const WaitingJob& job, ClassIndex node_class, core::Instant now, const core::Promotion* promotion);

  const Workload* workload_;
  BackfillOrder order_;
  Multifactor multifactor_;
  std::vector<Pool> pools_;
  std::vector<std::optional<Reservation>> reservations_;
  std::deque<WaitingJob> queue_;
  std::priority_queue<Ending, std::vector<Ending>, std::greater<>> endings_;
  std::vector<Start> starts_;
  std::vector<bool> started_;
  /// Kept between passes for its memory.
  std::vector<const WaitingJob*> candidates_;
};

}  // namespace skelcast::simulator
