// Follows each job that the job_submit plugin has marked, from the queue to its outcome.
#pragma once

#include <vector>

#include "daemon/jobs/forecaster.hpp"
#include "daemon/jobs/harvester.hpp"
#include "daemon/jobs/recogniser.hpp"

namespace skelcast::daemon {

class Tracker {
 public:
  /// Learns the stored history again.
  explicit Tracker(Context& context);

  /// Returns the jobs whose predictions were worked out anew, one of each set of equal jobs.
  std::vector<core::JobId> follow(const NodeMap& nodes);

  /// Stores the records that have changed.
  void save();

  void forget(core::UserId user);

  [[nodiscard]] TrackedJobs& jobs() { return jobs_; }
  [[nodiscard]] Forecaster& forecaster() { return forecaster_; }

 private:
  void synchronise(const NodeMap& nodes);
  [[nodiscard]] TrackedJob start_tracking(const core::SlurmJob& job) const;
  void count_jobs() const;

  Context& context_;
  TrackedJobs jobs_;
  Recogniser recogniser_;
  Forecaster forecaster_;
  Harvester harvester_;
  /// Harvested since the last pass.
  std::vector<core::JobId> harvested_;
};

}  // namespace skelcast::daemon
