// Times laps at the pace that a long run would keep.
//
// Under a CPU quota a replay runs unhindered for part of each period and is then stopped, so a lap's wall
// time depends on whether a stop happened to fall inside it. Where the quota is what limits the ranks, a lap
// therefore takes the CPU time of the group's ranks divided by the quota, waiting in MPI included.
#pragma once

#include <memory>
#include <optional>

#include "core/time.hpp"
#include "replayer/cpu_quota.hpp"
#include "replayer/world.hpp"

namespace skelcast::replayer {

/// All ranks get the same values.
struct LapTime {
  core::Seconds wall{0};
  core::Seconds paced{0};  ///< What the lap costs at the quota's long-run pace; zero without a quota.
  core::Seconds now{0};    ///< Since the oldest process started.
};

/// Every member function is collective over the world.
class LapTimer {
 public:
  LapTimer(const World& world, std::chrono::steady_clock::time_point process_start);

  /// Waits for every rank to arrive, and begins the next lap at once.
  LapTime lap();

  /// Begins the lap again after a rest, which says nothing about what sets the pace.
  void restart();

  /// Whether a quota, rather than some other competition for the CPUs, has set the pace so far.
  [[nodiscard]] bool quota_sets_pace() const;

  [[nodiscard]] bool has_quota() const { return any_quota_; }

  /// The share of a core that a busy rank has had so far, or in the long run would have.
  [[nodiscard]] double cpu_share() const;

 private:
  struct Reading {
    std::chrono::steady_clock::time_point wall;
    std::chrono::nanoseconds cpu{};
    std::chrono::nanoseconds queued{};
  };

  [[nodiscard]] Reading read() const;

  const World& world_;
  std::chrono::steady_clock::time_point process_start_;
  std::optional<CpuQuota> quota_;
  bool any_quota_ = false;
  std::unique_ptr<Group> group_;  ///< The ranks that share this one's quota.
  Reading last_;
  core::Seconds total_wall_{0};
  core::Seconds total_rationed_{0};  ///< What the quota takes to grant the CPU time used so far.
  core::Seconds longest_period_{0};
  std::chrono::nanoseconds first_running_{};
  std::chrono::nanoseconds first_queued_{};
};

}  // namespace skelcast::replayer
