// Keeps the node classes current, by running short Slurm jobs on idle nodes as they appear, reboot or change.
//
// It works in rounds, and publishes classes when a round finds nothing more to measure, so that nobody sees
// the half-formed classes of a survey under way. Not thread-safe.
#pragma once

#include <deque>
#include <list>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "core/node_class.hpp"
#include "daemon/survey/errands.hpp"
#include "daemon/survey/job.hpp"
#include "daemon/survey/state.hpp"

namespace skelcast::daemon {

class Surveyor {
 public:
  /// `saved` is what take_unsaved_state() last gave. If it cannot be read, that is logged and the survey
  /// starts afresh.
  Surveyor(slurm::SlurmClient& slurm, const std::optional<std::string>& saved);

  /// Collects finished jobs and submits new ones. Failed jobs and refused submissions are logged and tried
  /// again later. Worth calling every second while under_way().
  void tick(const core::ClusterState& cluster, const core::Settings& settings);

  /// By id. Empty until the first survey has settled.
  [[nodiscard]] const std::vector<core::NodeClass>& classes() const { return classes_; }

  /// Slurm's nodes that are in no class, as of the last tick.
  [[nodiscard]] std::vector<std::string> unclassified() const;

  /// False once everything that can be measured now has been. Busy nodes wait until they are idle.
  [[nodiscard]] bool under_way() const { return under_way_; }

  /// Measures these nodes again, or all of them if the list is empty.
  void survey_again(const std::vector<std::string>& nodes = {});

  /// Keeps these nodes in the named class, at once. An empty name lifts the pin.
  /// Both throw std::invalid_argument for an unknown node; this one also for a bad name.
  void pin(const std::vector<std::string>& nodes, const std::string& class_name);

  /// The state to store, when it has changed enough to be worth storing.
  [[nodiscard]] std::optional<std::string> take_unsaved_state();

 private:
  void collect_jobs(const core::ClusterState& cluster);
  [[nodiscard]] bool collect(const survey::Job& job, const core::SlurmJob* record,
                             const core::ClusterState& cluster);
  void take_report(const survey::Job& job, const core::ClusterState& cluster);
  void record_failure(const survey::Errand& errand, std::string_view cause, core::Instant now);
  void submit_errands(const survey::FreeNodes& free, const core::Settings& settings, core::Instant now);
  [[nodiscard]] bool nodes_are_completing(const core::ClusterState& cluster) const;
  void check_known(const std::vector<std::string>& nodes) const;
  void publish();

  slurm::SlurmClient& slurm_;
  survey::State state_;
  std::vector<core::NodeClass> classes_;
  std::set<std::string> slurm_nodes_;

  std::deque<survey::Errand> errands_;
  std::list<survey::Job> jobs_;
  std::set<std::string> released_;  ///< The nodes of this round's finished jobs.
  survey::Setbacks node_setbacks_;
  survey::Setbacks link_setbacks_;

  bool has_ticked_ = false;
  bool under_way_ = true;
  bool unpublished_ = true;
  bool unsaved_ = false;
  core::Instant last_job_seen_;
  core::Instant last_planned_;
  core::Instant last_settled_;
};

}  // namespace skelcast::daemon
