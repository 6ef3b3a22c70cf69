// Makes a pass over a long queue cost what has changed in it. Slurm looks only at the head of its queue, so a
// pass lists only that, the jobs that the plugin's job index shows to have changed, and a few others in turn.
// The other waiting jobs are set aside, and keep their factors. The other running ones are taken to run on.
#pragma once

#include <set>

#include "core/job_index.hpp"
#include "core/snapshot.hpp"
#include "daemon/context.hpp"
#include "daemon/jobs/tracked_job.hpp"

namespace skelcast::daemon {

class LongQueue {
 public:
  /// `jobs` are those that passes work on. `last` is the snapshot of the daemon before.
  LongQueue(Context& context, TrackedJobs& jobs, const core::Snapshot& last);

  /// The jobs to list in the next pass, with `own` among them. Nothing when that is to be all of them.
  [[nodiscard]] std::optional<std::vector<core::JobId>> choose(std::vector<core::JobId> own);

  /// Brings back the jobs that were listed, and drops those that are gone.
  void take_up(const core::ClusterState& state);
  /// Adds the jobs that are set aside to the daemon's counts of the others.
  void add_to_counts();
  /// At the end of a pass.
  void set_aside();

  /// With the priorities of the last index. Throws while much of the queue has never been listed.
  [[nodiscard]] TrackedJobs& jobs_set_aside();

 private:
  /// Returns whether there is one that can be trusted.
  bool read_index();
  /// Whether a job that is new to the index has been listed as it stands there.
  [[nodiscard]] bool is_known(const core::IndexedJob& line) const;
  void take_index(core::JobIndex next);
  void choose_head();
  [[nodiscard]] std::size_t share_of_running(std::size_t running) const;
  void count(const TrackedJob& job, int sign);

  Context& context_;
  TrackedJobs& jobs_;
  TrackedJobs aside_;
  std::int64_t waiting_aside_ = 0;
  std::int64_t predicted_aside_ = 0;

  bool is_long_ = false;
  std::filesystem::file_time_type index_written_;
  core::JobIndex index_;
  /// Jobs that have started or ended, or that an earlier daemon steered, never wait for their turn.
  std::set<core::JobId> urgent_;
  std::set<core::JobId> changed_;
  /// Sorted.
  std::vector<core::JobId> head_;
  core::JobId newest_{};
  core::JobId last_in_turn_{};
  core::JobId last_running_in_turn_{};
  core::Instant last_listing_;
};

}  // namespace skelcast::daemon
