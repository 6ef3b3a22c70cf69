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
#include "simulator/pool.hpp"

namespace skelcast::simulator {

/// As in Slurm, a pass looks only so far down the queue. No reference schedule comes near this.
inline constexpr std::size_t kBackfillDepth = 2000;

struct WaitingJob {
  JobIndex job = 0;
  std::uint32_t processors = 0;
  /// The queue is in order of this, then of arrival: the submit time, less any bonus.
  core::Instant rank;
  /// How long the planner takes the job to run.
  Duration planned{0};
  /// The class that it is narrowed to.
  std::optional<ClassIndex> only_on;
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

  void submit(const WaitingJob& job);

  /// A policy may change `rank` and `only_on`, and calls `reorder` after changing a rank.
  [[nodiscard]] std::deque<WaitingJob>& queue() { return queue_; }
  void reorder();

  /// The next time at which a job ends or outlives its plan. Empty when nothing runs.
  [[nodiscard]] std::optional<core::Instant> next_event() const;

  /// Ends one of the jobs that are due, in order of arrival. Empty when there is none left.
  std::optional<JobIndex> finish_one(core::Instant now);

  /// Plans overdue jobs to their limits, and counts the promoted ones among them.
  std::size_t expire(core::Instant now);

  /// One pass: starts jobs from the head of the queue, gives the first that does not fit a class the only
  /// reservation there, and backfills around it.
  void schedule(core::Instant now);

  /// Starts a waiting job on the class that it is narrowed to, and protects the blocked job's start.
  void promote(JobIndex job, const core::Promotion& promotion, core::Instant now);

  [[nodiscard]] const Pool& pool(ClassIndex node_class) const { return pools_[node_class]; }

  /// As of the last pass. Empty when no job is blocked on the class.
  [[nodiscard]] const std::optional<Reservation>& reservation(ClassIndex node_class) const {
    return reservations_[node_class];
  }

  /// By job. Valid for the jobs that have started.
  [[nodiscard]] std::span<const Start> starts() const { return starts_; }

 private:
  using Ending = std::pair<core::Instant, JobIndex>;

  bool try_start(const WaitingJob& job, core::Instant now);
  bool try_reserve(const WaitingJob& job);
  void backfill(std::size_t first, std::size_t last, core::Instant now);
  void run(const WaitingJob& job, ClassIndex node_class, core::Instant now, const core::Promotion* promotion);

  const Workload* workload_;
  BackfillOrder order_;
  std::vector<Pool> pools_;
  std::vector<std::optional<Reservation>> reservations_;
  std::deque<WaitingJob> queue_;
  std::priority_queue<Ending, std::vector<Ending>, std::greater<>> endings_;
  std::vector<Start> starts_;
  std::vector<bool> started_;
};

}  // namespace skelcast::simulator
