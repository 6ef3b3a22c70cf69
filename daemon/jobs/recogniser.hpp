// Works out each job's WorkId: fetches its script from slurmctld, and has a worker read that and the inputs
// as the job's owner. Scripts are never kept, only what was recognised in them.
#pragma once

#include <unordered_map>

#include "daemon/context.hpp"
#include "daemon/jobs/tracked_job.hpp"

namespace skelcast::daemon {

class Recogniser {
 public:
  using Recognised = std::shared_ptr<const worker::Recognised>;

  struct Reading {
    Recognised recognised;
    worker::InputCheck check;
  };

  Recogniser(Context& context, TrackedJobs& jobs) : context_(context), jobs_(jobs) {}

  /// Starts the readings that are due. Users take turns, as far as the allowance of calls goes.
  void advance(core::Instant now);

  /// Files written while a job ran are its outputs, and are left out of later fingerprints.
  void note_run(const core::Outcome& outcome) { past_runs_.add(outcome); }
  void forget(core::UserId user) { past_runs_.forget(user); }

  [[nodiscard]] static recognition::JobContext context_of(const TrackedJob& job);

  /// For a job that has not been submitted, and so has no submit key. It takes that of the last run of its
  /// case.
  [[nodiscard]] std::vector<recognition::RunSpan> runs_around(TrackedJob& job,
                                                              const recognition::Recognition& script);

  /// `began` is when the reading did.
  void take(TrackedJob& job, const Reading& reading, core::Instant began);

 private:
  using RunsByPlace = std::unordered_map<core::Digest, std::vector<PastRuns::Run>>;

  [[nodiscard]] RunsByPlace runs_under_way(core::Instant now) const;
  [[nodiscard]] std::vector<recognition::RunSpan> spans_for(const TrackedJob& job,
                                                            std::span<const PastRuns::Run> under_way);
  /// Equal jobs share one reading.
  void read(const std::vector<core::JobId>& equal_jobs, Recognised known,
            std::span<const PastRuns::Run> under_way, core::Instant now);

  Context& context_;
  TrackedJobs& jobs_;
  std::unordered_map<core::Digest, std::weak_ptr<const worker::Recognised>> recognised_;
  std::unordered_map<core::UserId, int> readings_under_way_;
  PastRuns past_runs_;
};

}  // namespace skelcast::daemon
