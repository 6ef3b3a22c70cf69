// Watches all that a process starts, from outside and with nothing loaded into it.
#pragma once

#include <sys/types.h>

#include <chrono>
#include <functional>
#include <memory>
#include <string>

#include "trace/watch.hpp"
#include "tracer/watcher/process_tree.hpp"
#include "tracer/watcher/sampler.hpp"

namespace skelcast::watcher {

class Watcher {
 public:
  /// Call it before the thread `parent` starts anything, and with the most rights that there are: nothing
  /// later needs more than those of the watched processes. `cpus` is how many those may keep busy.
  /// Each sample interrupts them, in a virtual machine for some 20 microseconds.
  Watcher(pid_t parent, unsigned cpus, std::chrono::milliseconds shortest_period);

  /// Returns when `end` becomes readable or is closed. Calls `at_each_look` from once a second to twenty
  /// times, with the partial watch.
  [[nodiscard]] trace::Watch watch_until(int end,
                                         const std::function<void(const trace::Watch&)>& at_each_look) &&;

 private:
  unsigned cpus_;
  ProcessTree processes_;
  std::unique_ptr<Sampler> sampler_;
  std::string not_sampled_;
  std::chrono::system_clock::time_point start_;
  std::chrono::steady_clock::time_point steady_start_;
};

}  // namespace skelcast::watcher
