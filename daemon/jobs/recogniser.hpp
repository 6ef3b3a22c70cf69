// Works out what each new job is: fetches its script from slurmctld, reads it, and has its inputs
// fingerprinted as its owner. Scripts are never kept, only what was recognised in them.
#pragma once

#include <span>
#include <unordered_map>
#include <unordered_set>

#include "daemon/context.hpp"
#include "daemon/jobs/tracked_job.hpp"
#include "recognition/fingerprint.hpp"

namespace skelcast::daemon {

class Recogniser {
 public:
  Recogniser(Context& context, TrackedJobs& jobs) : context_(context), jobs_(jobs) {}

  /// Moves jobs from `unread` towards `known`, as far as the allowance of calls goes.
  void advance();

  /// Files written while a job ran are its outputs, and are left out of later fingerprints.
  void note_run(const core::Outcome& outcome, const std::string& work_dir = "");

 private:
  using Recognised = std::shared_ptr<const recognition::Recognition>;
  /// The jobs that have started and are not yet among the noted runs.
  using Started = std::span<const core::SlurmJob* const>;

  /// Null until the script has been read. Asks for it while more calls than `reserve` are left.
  [[nodiscard]] Recognised recognition_of(const core::SlurmJob& job, double reserve);
  void read_script(const core::SlurmJob& job, const core::Digest& key);
  void fingerprint(const std::vector<core::JobId>& equal_jobs, Started started);
  [[nodiscard]] std::vector<recognition::RunSpan> runs_near(const core::SlurmJob& job,
                                                            const core::Digest& work, Started started) const;

  Context& context_;
  TrackedJobs& jobs_;
  std::unordered_map<core::Digest, std::weak_ptr<const recognition::Recognition>> recognised_;
  std::unordered_set<core::Digest> being_read_;
  /// Held for the one pass in which jobs adopt them.
  std::unordered_map<core::Digest, Recognised> just_read_;
  std::unordered_set<core::JobId> unreadable_;
  /// By work, and by owner and directory. Only the first survives a restart.
  std::unordered_map<core::Digest, std::vector<recognition::RunSpan>> runs_;
};

}  // namespace skelcast::daemon
