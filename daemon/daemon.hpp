// skelcastd: one pass after another over Slurm's queue, and the answers that the service needs meanwhile.
#pragma once

#include <atomic>
#include <condition_variable>
#include <mutex>
#include <stop_token>

#include "daemon/advice/advisor.hpp"
#include "daemon/jobs/learner.hpp"
#include "daemon/jobs/long_queue.hpp"
#include "daemon/steering/steering.hpp"
#include "daemon/survey/surveyor.hpp"
#include "daemon/trial.hpp"

namespace skelcast::daemon {

[[nodiscard]] skeleton_cache::Limits cache_limits(const core::Settings& settings);

class Daemon final : public Control {
 public:
  Daemon(const Surroundings& surroundings, core::SlurmConfiguration configuration,
         Threads threads = Threads::own);

  /// Returns when asked to stop, or when slurm.conf names another state directory.
  void run(const std::stop_token& stop);

  /// Observe, learn, plan, apply. A failure is reported in health(), and never thrown.
  void pass();

  /// Brings the next pass forward. Any thread may call.
  void wake(bool urgently);

  [[nodiscard]] Health health() const override;
  [[nodiscard]] NodeReport nodes() const override;
  [[nodiscard]] TrialReport trial() const override;
  [[nodiscard]] std::vector<QueuedJob> queue(std::optional<core::UserId> user) override;
  [[nodiscard]] JobEstimate estimate(const Proposal& proposal) override;
  void start_trial(std::string skeleton, std::uint32_t ranks) override;
  void survey_again(const std::vector<std::string>& nodes) override;
  void pin(const std::vector<std::string>& nodes, const std::string& class_name) override;
  void history_changed(core::UserId user) override;
  void forget(core::UserId user) override;
  void lift_penalty(core::UserId user) override;
  void skeletons_changed() override;
  [[nodiscard]] core::SkeletonSummary inspect(core::UserId owner, std::string_view skeleton) override;

 private:
  void reconfigure(core::SlurmConfiguration configuration);
  [[nodiscard]] core::ClusterState list_cluster();
  /// Under a burst slurmctld is slow to answer, and the scripts that have just been read need not wait for
  /// it.
  void predict_without_listing();
  void steer(core::ClusterState seen);
  /// Runs a step of a user's question under `state_mutex_`. Such steps take turns, and at most half of the
  /// time.
  auto between_passes(const auto& step);
  /// Needs `state_mutex_`.
  [[nodiscard]] Advisor& advisor();
  /// Books the promotions that have overrun, and the jobs that are done with.
  void settle_accounts(const scheduling::Plan& plan);
  void keep_house();
  void keep_spool();
  void publish_reports();
  void wait_for_next_pass(const std::stop_token& stop, std::chrono::steady_clock::time_point last_began);

  /// Guards the reports and the wake-up. Never held for long, so `status` answers while Slurm hangs.
  mutable std::mutex reports_mutex_;
  Health health_;
  NodeReport node_report_;
  TrialReport trial_report_;
  std::condition_variable_any woken_;
  core::Seconds interval_{0};
  bool is_brisk_ = false;
  bool has_news_ = false;
  std::atomic<bool> has_readings_ = false;

  /// Only the thread of the passes uses it.
  bool listing_is_short_ = true;

  std::mutex advice_turn_;
  std::chrono::steady_clock::time_point next_advice_;

  Background quick_;
  Background slow_;

  /// Guards everything below.
  std::mutex state_mutex_;
  Context context_;
  TrackedJobs jobs_;
  SiteJobs site_jobs_;
  Surveyor surveyor_;
  Trial trial_;
  Steering steering_;
  Learner learner_;
  LongQueue long_queue_;
  /// As the last pass saw it, without its jobs. Each points into the one before.
  core::ClusterState state_;
  std::optional<scheduling::NodeMap> nodes_;
  std::optional<Advisor> advisor_;
  bool is_in_a_hurry_ = false;
  std::optional<core::Seconds> next_housekeeping_;
  std::optional<core::Seconds> keeping_spool_since_;
  std::optional<core::Seconds> next_spool_keeping_;
};

}  // namespace skelcast::daemon
