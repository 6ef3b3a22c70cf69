// All that the daemon holds about one of Slurm's jobs.
#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <optional>

#include "core/job/eligibility.hpp"
#include "core/job/record.hpp"
#include "daemon/jobs/past_runs.hpp"
#include "estimator/estimator.hpp"
#include "slurm/levers.hpp"
#include "worker/worker.hpp"

namespace skelcast::daemon {

enum class Stage : std::uint8_t {
  unread,      ///< Its script and inputs have not been read yet.
  known,       ///< It is predicted and steered until it ends.
  harvesting,  ///< It has ended, and a worker is building its skeletons.
  done,
};

/// What is known of a job's inputs, beside its WorkId.
struct InputWatch {
  bool is_being_read = false;
  int failures = 0;
  /// The plan narrows the job, or would, so they are read again and again while it waits.
  bool is_wanted = false;
  std::optional<core::Instant> last_read;
  /// An earlier reading no longer counts: the job has been released or has started since.
  core::Instant due_since;
  /// Among the runs since the last edit of anything beside them.
  Precedent precedent = Precedent::none;
  /// Once it has ended: a new case may lie between it and another run.
  bool is_of_a_campaign = false;
  /// The last reading found others than the one before.
  bool has_changed = false;
  /// It took in a file of the run's first second, which the run itself may have written.
  bool may_hold_outputs = false;
  std::vector<std::uint64_t> as_traced;
  std::vector<core::Seconds> deadlines;
};

/// What every pass needs of a job's script.
struct ScriptFacts {
  /// See recognition::Recognition.
  core::Digest series;
  core::Digest application;
  bool fixes_layout = false;
  /// See core::JobRequest.
  core::ScriptLimit limit = core::ScriptLimit::none;
  bool signalled = false;
  bool heterogeneous = false;
  bool container = false;
  bool own_preload = false;
  /// See worker::Recognised.
  std::vector<core::Digest> commands;
};

/// A running job's agreement with its model.
struct Contract {
  core::Instant next_check;
  bool is_being_checked = false;
  /// Its whole runtime, and the share of its work that is done, as its progress last showed them.
  std::optional<core::RuntimeDistribution> runtime;
  std::optional<double> done;
  /// That runtime has left the interval that it started with.
  bool is_broken = false;
  bool has_left_model = false;
};

struct TrackedJob {
  /// Its request includes what its script shows.
  core::SlurmJob slurm;
  /// The mark that job_submit gave it, unmasked. It stays, whatever becomes of AdminComment.
  core::JobMark submitted_as;
  core::Eligibility may;
  /// Stored only for a job that may be watched.
  core::JobRecord record;
  bool unsaved = false;
  /// A watch or a trace of it reached the spool.
  bool was_seen = false;
  /// It has ended, and all that it taught and cost has been counted.
  bool is_settled = false;
  /// In a long queue, the next pass must see whether it still runs.
  bool is_to_be_listed = false;

  Stage stage = Stage::unread;
  std::optional<ScriptFacts> script;
  /// All of it, shared by equal submissions. A job that is set aside lets go of it.
  std::shared_ptr<const worker::Recognised> recognised;
  InputWatch inputs;
  /// The state of the evidence when the record's predictions were made.
  core::Digest predicted_from;
  /// What was believed when the job started, which is what its outcome is scored against.
  std::optional<estimator::Forecast> at_start;
  Contract contract;
  /// What its run left, while its inputs are read once more in the light of that.
  std::shared_ptr<const worker::Built> built;
  /// Once it has ended: what the next run of its submission is to count. None to have that traced in full.
  core::Markers next_markers = 0;

  /// job_submit has put off its start until then, for the daemon to place it.
  std::optional<core::Instant> deferred_until;
  /// When the job that it was promoted ahead of started or was cancelled.
  std::optional<core::Instant> blocked_until;
  /// In the last pass, the daemon set its factor itself.
  bool factor_was_sent = false;
  /// In shadow mode, what it would have by now.
  slurm::Levers intended;

  /// Its first, or one that its release, start or end calls for. Other readings only repeat that.
  [[nodiscard]] bool awaits_reading() const {
    return stage == Stage::unread || inputs.last_read < inputs.due_since;
  }
  /// Slurm does not wake at a begin time, so the job is owed an update even once that has passed.
  [[nodiscard]] bool awaits_update() const { return slurm.begin == deferred_until; }
  [[nodiscard]] bool is_deferred(core::Instant now) const { return awaits_update() && now < deferred_until; }

  /// Of a job that has ended: it neither failed nor was cancelled.
  [[nodiscard]] bool ran_its_course() const {
    return slurm.ending == core::Ending::completed || slurm.ending == core::Ending::timed_out;
  }

  /// The one figure for the planner and for its owner: by its progress, or else as predicted on this class.
  [[nodiscard]] std::optional<core::RuntimeDistribution> runtime_on(
      std::optional<core::NodeClassId> node_class) const;

  /// One that was seen to run, where the script leaves that in doubt.
  void note_program(const std::string& name);
  /// Adds to the journal that `explain` shows.
  void journal(core::Action action);
};

using TrackedJobs = std::map<core::JobId, TrackedJob>;

}  // namespace skelcast::daemon
