// Keeps Slurm's reservations in step with one plan's guards, before its promotions are made and after.
#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include "daemon/steering/queue.hpp"

namespace skelcast::daemon {

class Guards {
 public:
  Guards(Context& context, TrackedJobs& jobs, const scheduling::NodeMap& nodes);

  /// Slurm gives a node outside a guard to the first job at hand. So a guard covers all of its nodes but
  /// those whose jobs Slurm already knows as promoted, and any other guard is lifted.
  void follow(const Queue& queue, const scheduling::Plan& plan);

  /// No job may be promoted ahead of one whose guard Slurm would not take.
  [[nodiscard]] bool has_failed_for(core::JobId blocked) const { return failed_.contains(blocked); }

 private:
  void set(const scheduling::Guard& guard, const scheduling::NodeSet& covered);
  void lift_all_but(const std::set<std::string>& names);

  Context& context_;
  TrackedJobs& jobs_;
  const scheduling::NodeMap& nodes_;
  /// The nodes of each guard that Slurm has, by its name.
  std::map<std::string, std::vector<std::string>> present_;
  std::set<core::JobId> failed_;
};

}  // namespace skelcast::daemon
