// What the parts of the daemon share. Only the thread that runs the passes uses it.
#pragma once

#include <algorithm>
#include <chrono>

#include "daemon/background.hpp"
#include "daemon/control.hpp"
#include "skeleton_cache/cache.hpp"
#include "slurm/client.hpp"

namespace skelcast::daemon {

/// Caps the calls about single jobs, so that a long queue cannot make the daemon flood slurmctld.
class CallAllowance {
 public:
  /// What is not spent within one interval is not saved up.
  void refill(const core::Settings& settings, std::chrono::steady_clock::time_point now) {
    const double burst = settings.rpc_rate * std::max(settings.interval.count(), 2.0);
    calls_ = std::min(burst, calls_ + settings.rpc_rate * core::Seconds{now - refilled_}.count());
    refilled_ = now;
  }

  [[nodiscard]] double left() const { return calls_; }

  [[nodiscard]] bool try_spend(double calls) {
    if (calls_ < calls) return false;
    calls_ -= calls;
    return true;
  }

 private:
  double calls_ = 0;
  std::chrono::steady_clock::time_point refilled_;
};

struct Context {
  slurm::SlurmClient& slurm;
  skeleton_cache::Cache& cache;
  /// Two queues, so that building a wide job's skeleton holds up no fingerprint or probe.
  Background& quick;
  Background& slow;
  core::SlurmConfiguration configuration;
  CallAllowance calls;
  Health health;

  [[nodiscard]] const core::Settings& settings() const { return configuration.skelcast.settings; }
  [[nodiscard]] bool active() const { return settings().mode == core::Mode::active; }
};

}  // namespace skelcast::daemon
