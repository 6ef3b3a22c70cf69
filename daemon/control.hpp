// What the service may ask of the running daemon, beyond what it finds in the cache. Any thread may call.
// The service has already decided that the caller is allowed.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "core/job/outcome.hpp"
#include "core/node_class.hpp"
#include "core/settings.hpp"
#include "core/skeleton_summary.hpp"
#include "daemon/advice/advice.hpp"
#include "daemon/coverage.hpp"

namespace skelcast::daemon {

/// Counters run from the daemon's start.
struct Health {
  core::ParsedSettings configuration;
  core::Instant started;
  core::Instant last_pass;
  core::Seconds last_pass_took{0};
  core::Seconds last_listing_took{0};  ///< The part of it spent fetching the cluster's state from slurmctld.
  /// As of the last job index.
  core::Seconds plugin_lock_time{0};
  /// Why any part is not doing its job, such as slurmctld being down. Empty when all are.
  std::string trouble;
  /// PrivateData=jobs.
  bool jobs_are_private = false;
  std::uint64_t passes = 0;
  std::uint64_t slurm_calls = 0;
  std::uint64_t pending_jobs = 0;
  std::uint64_t running_jobs = 0;
  std::uint64_t predicted_jobs = 0;
  std::uint64_t probes_running = 0;
  std::uint64_t probes_finished = 0;
  std::uint64_t probes_failed = 0;
  std::uint64_t placements = 0;
  std::uint64_t promotions = 0;
  std::uint64_t traces_refused = 0;
  /// Both in node time.
  core::Seconds probe_cost{0};
  core::Seconds probe_budget_left{0};
  /// Until when each lasts. See scheduling::OverrunLedger.
  std::map<core::UserId, core::Instant> penalties;
  Coverage coverage;
};

[[nodiscard]] inline std::string describe_penalty(core::Instant until) {
  return "its owner's jobs ran far past their predictions, and get no bonus or promotion until " +
         core::format_instant(until);
}

struct NodeReport {
  std::vector<core::NodeClass> classes;
  std::vector<std::string> unclassified;
  bool surveying = false;
  /// Why some nodes could not be measured.
  std::string trouble;
  /// Of the partitions in scope: in all, and in each class in the order above.
  std::uint32_t processors = 0;
  std::vector<std::uint32_t> class_processors;
};

enum class TrialState : std::uint8_t {
  not_run,  ///< As on a busy cluster, which is no fault.
  under_way,
  passed,
  refused,  ///< It never started.
  failed,
};

struct TrialOutcome {
  TrialState state = TrialState::not_run;
  std::string detail;
};

/// Of the latest trial. See daemon/trial.hpp.
struct TrialReport {
  TrialOutcome survey;
  TrialOutcome probe;

  [[nodiscard]] bool under_way() const {
    return survey.state == TrialState::under_way || probe.state == TrialState::under_way;
  }
};

class Control {
 public:
  Control() = default;
  Control(const Control&) = delete;
  Control& operator=(const Control&) = delete;
  virtual ~Control() = default;

  [[nodiscard]] virtual Health health() const = 0;
  [[nodiscard]] virtual NodeReport nodes() const = 0;
  [[nodiscard]] virtual TrialReport trial() const = 0;

  /// These throw until a pass has seen the cluster. The queue is that of one user, or of all.
  [[nodiscard]] virtual std::vector<QueuedJob> queue(std::optional<core::UserId> user) = 0;
  [[nodiscard]] virtual JobEstimate estimate(const Proposal& proposal) = 0;

  /// Runs a survey job, and a probe of this skeleton. Whatever has failed before is tried again too.
  virtual void start_trial(std::string skeleton, std::uint32_t ranks) = 0;

  /// All nodes when the list is empty.
  virtual void survey_again(const std::vector<std::string>& nodes) = 0;

  /// Keeps these nodes in the named class, whatever is measured. An empty name lifts the pin.
  virtual void pin(const std::vector<std::string>& nodes, const std::string& class_name) = 0;

  /// Has the user's stored history learnt again, after outcomes were added to it.
  virtual void history_changed(core::UserId user) = 0;

  /// Drops what is held in memory about a user. The caller erases the cache's part.
  virtual void forget(core::UserId user) = 0;

  /// Ends the user's penalty, and forgives all that led to it.
  virtual void lift_penalty(core::UserId user) = 0;

  /// Has jobs predicted anew, after a skeleton was added, shared or removed.
  virtual void skeletons_changed() = 0;

  /// Decodes and validates a skeleton in a process that runs as its owner. Throws with the cause.
  [[nodiscard]] virtual core::SkeletonSummary inspect(core::UserId owner, std::string_view skeleton) = 0;
};

}  // namespace skelcast::daemon
