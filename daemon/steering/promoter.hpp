// Starts short jobs on nodes that Slurm holds idle for a blocked job, and protects that job's planned start.
//
// Slurm plans around a promoted job's full limit, so it would move the blocked job back and let ordinary
// jobs slip in. A brief reservation at the planned start prevents that. It covers the blocked job's nodes
// except those where a promoted job is about to start, so it never has to be lifted for one.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "daemon/steering/plan.hpp"

namespace skelcast::daemon {

class Promoter {
 public:
  Promoter(Context& context, TrackedJobs& jobs, scheduling::OverrunLedger& overruns);

  /// Gives promoted jobs their levers in `queue`, and makes Slurm's reservations match.
  void advance(const NodeMap& nodes, const Planner& planner, std::vector<PlannedJob>& queue);

  [[nodiscard]] bool under_way() const { return !guards_.empty(); }

 private:
  struct Promoted {
    core::JobId job{};
    std::vector<std::string> nodes;
    core::Instant since;
    double overrun_chance = 0;
  };

  /// A blocked job's plan, as it was before any promotion disturbed it.
  struct Guard {
    core::Instant start;
    std::vector<std::string> nodes;
    std::vector<Promoted> promoted;
  };

  void adopt_reservations(const NodeMap& nodes);
  void retire_finished(const NodeMap& nodes);
  void fill_gap(const PlannedJob& blocked, const NodeSet& claimed_by_others, const NodeMap& nodes,
                std::vector<PlannedJob>& queue);
  [[nodiscard]] bool may_promote(const PlannedJob& job, const core::SlurmJob& blocked,
                                 const NodeMap& nodes) const;
  void match_reservations(const NodeMap& nodes);
  void set_levers(const NodeMap& nodes, const Planner& planner, std::vector<PlannedJob>& queue) const;

  Context& context_;
  TrackedJobs& jobs_;
  scheduling::OverrunLedger& overruns_;
  /// By blocked job.
  std::map<core::JobId, Guard> guards_;
  /// Jobs that were promoted and did not start, and when they may be tried again.
  std::map<core::JobId, core::Instant> resting_;
  bool has_adopted_ = false;
};

}  // namespace skelcast::daemon
