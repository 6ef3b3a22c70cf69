// skelcastd: one pass after another over Slurm's queue, and the answers that the service needs meanwhile.
#pragma once

#include <condition_variable>
#include <mutex>
#include <stop_token>

#include "daemon/context.hpp"
#include "daemon/jobs/tracker.hpp"
#include "daemon/probes/prober.hpp"
#include "daemon/steering/steering.hpp"
#include "daemon/survey/surveyor.hpp"

namespace skelcast::daemon {

[[nodiscard]] skeleton_cache::Limits cache_limits(const core::Settings& settings);

class Daemon final : public Control {
 public:
  Daemon(slurm::SlurmClient& slurm, skeleton_cache::Cache& cache, core::SlurmConfiguration configuration);

  /// Returns when asked to stop, or when slurm.conf names another state directory.
  void run(const std::stop_token& stop);

  [[nodiscard]] Health health() const override;
  [[nodiscard]] NodeReport nodes() const override;
  void survey_again(const std::vector<std::string>& nodes) override;
  void pin(const std::vector<std::string>& nodes, const std::string& class_name) override;
  void learn(std::span<const core::Outcome> outcomes) override;
  void forget(core::UserId user) override;
  void skeletons_changed(core::UserId user) override;
  [[nodiscard]] core::SkeletonSummary inspect(core::UserId owner, std::string_view skeleton) override;

 private:
  void attempt_pass();
  void reconfigure(core::SlurmConfiguration configuration);
  void pass(const core::ClusterState& state);
  void keep_house(const core::ClusterState& state);
  void publish_reports();
  void wait_for_next_pass(const std::stop_token& stop, std::chrono::steady_clock::time_point last_began);
  void wake();

  /// Guards the reports and the wake-up. Never held for long, so `status` answers while Slurm hangs.
  mutable std::mutex reports_mutex_;
  Health health_;
  NodeReport node_report_;
  std::condition_variable_any woken_;
  bool is_brisk_ = false;
  bool has_news_ = false;

  Background quick_;
  Background slow_;

  /// Guards everything below.
  std::mutex state_mutex_;
  Context context_;
  Surveyor surveyor_;
  Tracker tracker_;
  Prober prober_;
  Steering steering_;
  core::Instant next_housekeeping_;
};

}  // namespace skelcast::daemon
