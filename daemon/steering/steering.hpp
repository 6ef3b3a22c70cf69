// Applies the plan: a snapshot for the plugins, the guards, and an update for each job whose nodes change.
// Shadow mode only records it. Outside active mode, whatever had been changed is restored.
#pragma once

#include "core/snapshot.hpp"
#include "daemon/steering/queue.hpp"

namespace skelcast::daemon {

class Steering {
 public:
  Steering(Context& context, TrackedJobs& jobs);

  /// As last published, by this daemon or the one before.
  [[nodiscard]] const core::Snapshot& snapshot() const { return snapshot_; }

  /// As of the last plan. A new daemon learns it afresh from the queue.
  [[nodiscard]] const scheduling::LongestWait& longest_wait() const { return longest_wait_; }

  /// `snapshot` has its part about submissions.
  void apply(const Queue& queue, const scheduling::Plan& plan, core::Snapshot snapshot,
             const scheduling::NodeMap& nodes);

  /// Has the plugins take everything back at once, without waiting for the snapshot to expire.
  void withdraw();

 private:
  void watch_plugin(const Queue& queue, core::Instant now);
  /// Returns whether it was written.
  bool publish(const Queue& queue, const std::vector<slurm::Levers>& wanted, core::Snapshot snapshot,
               const core::ClusterState& state);
  void update(TrackedJob& job, const slurm::Levers& wanted, core::Instant now);
  void record_unplanned_starts(const scheduling::NodeMap& nodes);

  Context& context_;
  TrackedJobs& jobs_;
  core::Snapshot snapshot_;
  scheduling::LongestWait longest_wait_;
  /// In so many passes in a row, the site_factor plugin had not applied the snapshot before.
  int passes_ignored_ = 0;
  /// From then on a plugin that is in doubt is left to set a factor, which shows whether it is back.
  core::Instant next_chance_;
};

}  // namespace skelcast::daemon
