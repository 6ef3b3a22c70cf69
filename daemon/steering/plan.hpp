// Puts Slurm's queue to the pure decisions of scheduling/: a site factor and a class for each waiting job.
#pragma once

#include <string>
#include <vector>

#include "daemon/context.hpp"
#include "daemon/jobs/tracked_job.hpp"
#include "daemon/node_map.hpp"
#include "daemon/steering/outlook.hpp"
#include "scheduling/overrun_ledger.hpp"
#include "scheduling/placement.hpp"
#include "scheduling/priority.hpp"
#include "slurm/levers.hpp"

namespace skelcast::daemon {

struct PlannedJob {
  const core::SlurmJob* slurm = nullptr;
  /// Null for a job that Skelcast does not follow. Such a job still takes up nodes.
  TrackedJob* tracked = nullptr;
  scheduling::JobStanding standing;
  scheduling::Placement placement;
  slurm::Levers levers;
  /// Set in the pass that promotes the job.
  std::string promotion_reason;

  [[nodiscard]] bool steerable() const {
    return tracked != nullptr && tracked->in_scope && tracked->steerable();
  }
};

class Planner {
 public:
  /// Everything must outlive the planner, which serves one pass. Probes give way, so their nodes count as
  /// free.
  Planner(const Context& context, const NodeMap& nodes, TrackedJobs& jobs, const NodeSet& probing,
          const scheduling::OverrunLedger& overruns);

  /// Every pending job of a user: those that are ready to run by falling priority, then the others.
  [[nodiscard]] std::vector<PlannedJob> plan_queue();

  /// What a job like this one would get if it joined the queue now. Call it after plan_queue().
  [[nodiscard]] PlannedJob plan_newcomer(TrackedJob& like) const;

  [[nodiscard]] std::int32_t site_factor(const scheduling::JobStanding& standing) const;

  /// For each class, the hostlist of every other node.
  [[nodiscard]] const std::map<core::NodeClassId, std::string>& nodes_outside() const {
    return nodes_outside_;
  }

 private:
  [[nodiscard]] scheduling::PlacementRequest request_for(const PlannedJob& job) const;
  void decide(PlannedJob& job) const;

  const Context& context_;
  const NodeMap& nodes_;
  TrackedJobs& jobs_;
  const scheduling::OverrunLedger& overruns_;
  Outlook outlook_;
  std::vector<scheduling::ClassCapacity> capacities_;
  /// With the queue booked on them, in the order of `capacities_`.
  std::vector<scheduling::ClassForecast> forecasts_;
  std::map<core::NodeClassId, std::string> nodes_outside_;
};

}  // namespace skelcast::daemon
