// Works out each job's WorkId: fetches its script from slurmctld, and has a worker read that and the inputs
// as the job's owner. Scripts are never kept, only what was recognised in them.
#pragma once

#include <unordered_map>

#include "daemon/context.hpp"
#include "daemon/jobs/reading.hpp"
#include "daemon/jobs/tracked_job.hpp"

namespace skelcast::daemon {

class Recogniser {
 public:
  Recogniser(Context& context, TrackedJobs& jobs) : context_(context), jobs_(jobs) {}

  /// Starts the readings that are due. Users take turns, as far as the allowance of calls goes.
  void advance(const core::ClusterState& state);

  /// Files written while a job ran are its outputs, and are left out of later fingerprints.
  void note_run(const core::Outcome& outcome);
  void forget(core::UserId user);
  [[nodiscard]] const PastRuns& past_runs() const { return past_runs_; }

  /// Takes in what an ended job was seen to do, and returns that for its outcome.
  std::optional<core::Sighting> note_watched(TrackedJob& job, const worker::Built& built);
  /// Gives the job the program that its script is by now known to run.
  void name_program(TrackedJob& job) const;

  [[nodiscard]] static recognition::JobContext context_of(const TrackedJob& job);

  /// For a job that has not been submitted, and so has no submit key. It takes that of the last run of its
  /// case.
  [[nodiscard]] worker::InputQuery query_for(TrackedJob& job, const recognition::Recognition& script);

  /// `began` is when the reading did.
  void take(TrackedJob& job, const Reading& reading, core::Instant began);

 private:
  using RunsByPlace = std::unordered_map<core::Digest, std::vector<PastRuns::Run>>;

  /// They share one order.
  struct EqualJobs {
    core::Digest key;
    std::vector<core::JobId> ids;
  };

  struct Batch {
    std::vector<ReadingOrder> orders;
    std::vector<EqualJobs> jobs;
  };

  [[nodiscard]] RunsByPlace runs_under_way(core::Instant now) const;
  [[nodiscard]] std::vector<recognition::RunSpan> spans_for(const TrackedJob& job,
                                                            std::span<const PastRuns::Run> under_way);
  void read(core::UserId user, Batch batch, core::Instant now);
  void take_attempt(const EqualJobs& equals, const Attempt<Reading>& reading, core::Instant began);

  Context& context_;
  TrackedJobs& jobs_;
  std::unordered_map<core::Digest, std::weak_ptr<const worker::Recognised>> recognised_;
  std::unordered_map<core::UserId, int> readings_under_way_;
  PastRuns past_runs_;
  /// Readings may outlast this object.
  std::shared_ptr<Sightings> sightings_ = std::make_shared<Sightings>();
};

}  // namespace skelcast::daemon
