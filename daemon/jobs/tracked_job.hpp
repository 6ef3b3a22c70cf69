// All that the daemon holds about one of Slurm's jobs.
#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "core/cluster_state.hpp"
#include "core/job/record.hpp"
#include "recognition/recognition.hpp"

namespace skelcast::daemon {

enum class Stage : std::uint8_t {
  unread,          ///< Its script has not been fetched yet.
  fingerprinting,  ///< A worker is reading its inputs.
  known,           ///< It is predicted and steered until it ends.
  harvesting,      ///< It has ended, and a worker is building its skeletons.
  done,
};

/// For each class that a job fits, or one of no class when it must span several.
struct Forecast {
  std::vector<core::Prediction> answers;
  std::vector<core::Prediction> sources;
  /// Why there is no answer.
  std::string remark;
};

struct TrackedJob {
  core::SlurmJob slurm;
  core::JobRecord record;
  Stage stage = Stage::unread;
  /// Shared by equal submissions. Set once the job is past `unread`.
  std::shared_ptr<const recognition::Recognition> recognition;
  /// The state of the evidence when the record's predictions were made.
  core::Digest predicted_from;
  /// What was believed when the job started, which is what its outcome is scored against.
  std::optional<Forecast> at_start;
  core::Instant fingerprinted;
  core::Instant next_contract_check;
  /// The running job has strayed from its skeleton, and its prediction is withdrawn.
  bool contract_broken = false;
  bool unsaved = false;
  /// False once an update of the job, or of slurm.conf, has put it outside the site's scope.
  bool in_scope = true;
  /// Set when its demands on nodes have changed since the daemon first saw it.
  std::shared_ptr<const core::SlurmJob> first_seen;
  /// It may have been edited before the daemon first saw it.
  bool seen_late = false;
  /// It started between its submission and this pass, so only job_submit could have steered it.
  bool started_at_once = false;
  /// It would be promoted, if its inputs were known to be still the same.
  bool wants_fingerprint = false;

  /// Whether Skelcast may change this job's scheduling at all.
  [[nodiscard]] bool steerable() const;

  /// Whether the elapsed time of this recognised job tells what its work takes.
  [[nodiscard]] bool teaches_runtime() const;

  /// Whether this recognised job has input files that may have been edited, unnoticed, before `moment`.
  [[nodiscard]] bool fingerprint_is_stale(core::Instant moment) const;

  /// On the given class. Without one, on the slowest: where nothing narrows a job, it may land there.
  [[nodiscard]] std::optional<core::RuntimeDistribution> runtime(std::optional<core::NodeClassId> on) const;

  /// Adds to the journal that `explain` shows.
  void journal(core::Action action);
};

using TrackedJobs = std::map<core::JobId, TrackedJob>;

/// The prediction for this class, or else the slowest. Null when there are none.
[[nodiscard]] const core::Prediction* prediction_on(const std::vector<core::Prediction>& predictions,
                                                    std::optional<core::NodeClassId> node_class);

}  // namespace skelcast::daemon
