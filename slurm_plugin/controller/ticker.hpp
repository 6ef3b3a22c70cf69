// A thread of the plugin's own inside slurmctld, for work that must stay off Slurm's call path.
#pragma once

#include <chrono>
#include <functional>
#include <thread>

namespace skelcast::plugin {

class Ticker {
 public:
  /// Calls `tick`, which must not throw, at once and then after every pause, until destroyed.
  Ticker(std::chrono::milliseconds pause, std::function<void()> tick);

 private:
  std::jthread thread_;
};

}  // namespace skelcast::plugin
