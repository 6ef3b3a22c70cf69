// Answers `queue` and `estimate` from what the last pass saw, with no call to Slurm. It serves until the next
// pass.
#pragma once

#include "daemon/advice/advice.hpp"
#include "daemon/jobs/learner.hpp"
#include "daemon/steering/queue.hpp"
#include "scheduling/queue_forecast.hpp"

namespace skelcast::daemon {

class Advisor {
 public:
  /// The arguments must outlive it.
  Advisor(const Context& context, TrackedJobs& jobs, TrackedJobs& set_aside, Learner& learner,
          const scheduling::LongestWait& longest_wait, const scheduling::NodeMap& nodes);

  /// Of one user, or of all.
  [[nodiscard]] std::vector<QueuedJob> queue(std::optional<core::UserId> user);

  /// The job that a proposal would become, with the site's defaults. Throws when Slurm would refuse it.
  [[nodiscard]] TrackedJob imagine(const Proposal& proposal) const;

  /// Its script and inputs must have been read.
  [[nodiscard]] JobEstimate estimate(TrackedJob job);

 private:
  [[nodiscard]] Moment moment_after(const scheduling::TimeRange& range) const;
  [[nodiscard]] QueuedJob describe(const TrackedJob& job) const;
  /// Also gives the class that it would be narrowed to.
  [[nodiscard]] std::pair<std::optional<Moment>, std::optional<core::NodeClassId>> start_of(
      const TrackedJob& job) const;
  [[nodiscard]] double priority_of_new_job(core::UserId user) const;
  [[nodiscard]] std::vector<OtherSize> other_sizes_of(const TrackedJob& job,
                                                      std::optional<core::NodeClassId> on);

  const Context& context_;
  const TrackedJobs& jobs_;
  Learner& learner_;
  const scheduling::NodeMap& nodes_;
  Queue queue_;
  std::optional<std::vector<scheduling::JobForecast>> forecasts_;
};

}  // namespace skelcast::daemon
