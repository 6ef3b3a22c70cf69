// What the parts of the daemon share. Only the thread that runs the passes uses it.
#pragma once

#include <algorithm>
#include <map>

#include "daemon/background.hpp"
#include "daemon/clock.hpp"
#include "daemon/control.hpp"
#include "skeleton_cache/cache.hpp"
#include "slurm/client.hpp"
#include "worker/worker.hpp"

namespace skelcast::daemon {

/// Caps the calls about single jobs, so that a long queue cannot make the daemon flood slurmctld.
class CallAllowance {
 public:
  /// What is not spent within one interval is not saved up.
  void refill(const core::Settings& settings, core::Seconds uptime) {
    const double burst = settings.rpc_rate * std::max(settings.interval.count(), 2.0);
    calls_ = std::min(burst, calls_ + settings.rpc_rate * (uptime - refilled_).count());
    refilled_ = uptime;
  }

  [[nodiscard]] double left() const { return calls_; }

  [[nodiscard]] bool try_spend(double calls) {
    if (calls_ < calls) return false;
    calls_ -= calls;
    return true;
  }

 private:
  double calls_ = 0;
  core::Seconds refilled_{0};
};

/// The world outside. Each must outlive the daemon.
struct Surroundings {
  slurm::Client& slurm;
  worker::Worker& worker;
  const Clock& clock;
  skeleton_cache::Cache& cache;
};

struct Context : Surroundings {
  /// Two queues, so that building a wide job's skeleton holds up no fingerprint or probe.
  Background& quick;
  Background& slow;
  core::SlurmConfiguration configuration;
  /// See core/job/secret.hpp.
  core::Digest secret;
  CallAllowance calls;
  Health health;
  /// Why each part is not doing its job. Empty for one that is.
  std::map<std::string_view, std::string> troubles;

  [[nodiscard]] const core::Settings& settings() const { return configuration.skelcast.settings; }
  [[nodiscard]] bool active() const { return settings().mode == core::Mode::active; }
  [[nodiscard]] bool off() const { return settings().mode == core::Mode::off; }
};

}  // namespace skelcast::daemon
