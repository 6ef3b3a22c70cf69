// Keeps the node classes current, by running short Slurm jobs on idle nodes as they appear, reboot or change.
//
// It works in rounds, and publishes classes when a round finds nothing more to measure, so that nobody sees
// the half-formed classes of a survey under way. Not thread-safe.
#pragma once

#include <deque>
#include <set>
#include <string>
#include <vector>

#include "core/node_class.hpp"
#include "daemon/site_jobs.hpp"
#include "daemon/survey/job.hpp"
#include "daemon/survey/state.hpp"
#include "daemon/survey/tasks.hpp"

namespace skelcast::daemon {

class Surveyor {
 public:
  /// If the stored state cannot be read, that is logged and the survey starts afresh, with the pins kept.
  Surveyor(Context& context, SiteJobs& site_jobs);

  /// Starts new jobs. Failed ones are tried again later. Worth calling every second while under_way().
  void tick(const core::ClusterState& cluster);

  /// By id. Empty until the first survey has settled.
  [[nodiscard]] const std::vector<core::NodeClass>& classes() const { return classes_; }

  /// Slurm's nodes that are in no class, as of the last tick.
  [[nodiscard]] std::vector<std::string> unclassified() const;

  /// False once everything that can be measured now has been. Busy nodes wait until they are idle.
  [[nodiscard]] bool under_way() const { return under_way_; }

  /// Why some nodes could not be measured, or none can. Empty when all that were tried could.
  [[nodiscard]] const std::string& trouble() const { return trouble_; }

  /// Measures these nodes again, or all of them if the list is empty.
  void survey_again(const std::vector<std::string>& nodes = {});

  /// Tries the nodes whose survey has failed without the usual pause, since the cause may have been mended.
  void retry_now();

  /// Keeps these nodes in the named class, at once. An empty name lifts the pin.
  /// Both throw std::invalid_argument for an unknown node; this one also for a bad name.
  void pin(const std::vector<std::string>& nodes, const std::string& class_name);

 private:
  void take_report(const survey::Task& task, const SiteJobEnd& end, const core::SlurmNode& node);
  void submit_tasks(const survey::FreeNodes& free, const core::ClusterState& cluster);
  void save();
  [[nodiscard]] bool nodes_are_completing(const core::ClusterState& cluster) const;
  void check_known(const std::vector<std::string>& nodes) const;
  void publish();

  Context& context_;
  SiteJobs& site_jobs_;
  survey::State state_;
  std::vector<core::NodeClass> classes_;
  std::set<std::string> slurm_nodes_;

  std::deque<survey::Task> tasks_;
  std::size_t jobs_ = 0;
  std::set<std::string> released_;  ///< The nodes of this round's finished jobs.
  survey::Setbacks node_setbacks_;
  survey::Setbacks link_setbacks_;

  std::string trouble_;

  bool under_way_ = true;
  bool unpublished_ = true;
  bool unsaved_ = false;
  core::Instant last_job_seen_;
  core::Instant last_planned_;
  std::optional<core::Instant> last_settled_;
};

}  // namespace skelcast::daemon
