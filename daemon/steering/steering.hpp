// Carries the plan to Slurm: the snapshot for the plugins, and an update for each job whose nodes change.
// Outside active mode it restores whatever it had changed.
#pragma once

#include "daemon/jobs/tracker.hpp"
#include "daemon/steering/known_work.hpp"
#include "daemon/steering/promoter.hpp"

namespace skelcast::daemon {

class Steering {
 public:
  Steering(Context& context, Tracker& tracker);

  [[nodiscard]] KnownSubmissions& known() { return known_; }
  [[nodiscard]] bool is_promoting() const { return promoter_.under_way(); }

  void steer(const NodeMap& nodes, const NodeSet& probing);

  /// Makes the plugins leave jobs alone from now on, without waiting for the snapshot to expire.
  void withdraw_snapshot();

 private:
  void journal_started_jobs(const NodeMap& nodes, const Planner& planner);
  [[nodiscard]] core::Snapshot draw_snapshot(const NodeMap& nodes, const Planner& planner,
                                             const std::vector<PlannedJob>& queue);
  void publish(core::Snapshot snapshot);
  [[nodiscard]] bool needs_update(const core::SlurmJob& job, const slurm::Levers& wanted,
                                  const NodeMap& nodes) const;
  void update(TrackedJob& job, const slurm::Levers& wanted);

  Context& context_;
  Tracker& tracker_;
  KnownSubmissions known_;
  Promoter promoter_;
};

}  // namespace skelcast::daemon
