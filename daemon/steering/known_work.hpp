// What the job_submit plugin should do with each submission that it may see again. A job that can start
// at once never waits for a pass, so its decision has to be in the snapshot before it is submitted.
#pragma once

#include <list>
#include <unordered_map>
#include <vector>

#include "core/snapshot.hpp"
#include "daemon/jobs/forecaster.hpp"
#include "daemon/steering/plan.hpp"

namespace skelcast::daemon {

class KnownSubmissions {
 public:
  /// Takes over the entries of the last snapshot. They keep their factors, but steer nothing until their
  /// work is seen again: the nodes may have changed meanwhile.
  void adopt(std::vector<core::KnownWork> entries);

  /// Makes this job the pattern for later submissions with its key.
  void remember(const TrackedJob& job);
  void forget(core::UserId user);

  /// Decides afresh for the recent patterns, behind the queue as `planner` has booked it.
  void decide(const NodeMap& nodes, const Planner& planner, Forecaster& forecaster);

  [[nodiscard]] std::vector<core::KnownWork> entries() const;

  /// What the last decision offers to a submission like this one.
  [[nodiscard]] slurm::Levers offer_to(const core::SlurmJob& job, const Planner& planner) const;

 private:
  void retire(core::KnownWork entry);

  /// The latest first, each with its entry of the last pass.
  std::list<std::pair<TrackedJob, core::KnownWork>> recent_;
  std::unordered_map<core::Digest, decltype(recent_)::iterator> recent_by_key_;
  /// The oldest first.
  std::list<core::KnownWork> retired_;
  std::unordered_map<core::Digest, decltype(retired_)::iterator> retired_by_key_;
};

}  // namespace skelcast::daemon
