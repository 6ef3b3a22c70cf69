// Adds up what the descendants of one process use, from /proc. It needs no more than their owner's rights.
#pragma once

#include <sys/types.h>

#include <chrono>
#include <cstdint>
#include <map>
#include <string>

#include "core/files.hpp"

namespace skelcast::watcher {

struct Usage {
  /// So far, with the processes that have ended.
  std::chrono::nanoseconds user_time{};
  std::chrono::nanoseconds system_time{};
  std::uint64_t read_bytes = 0;
  std::uint64_t written_bytes = 0;
  /// At this moment.
  std::uint64_t resident_bytes = 0;
  unsigned running_threads = 0;
  bool waits_for_device = false;
  /// So far, through any descriptor.
  std::uint64_t bytes_in = 0;
  std::uint64_t bytes_out = 0;
};

class ProcessTree {
 public:
  /// Opens what only the root's owner may, where /proc hides other users' processes.
  explicit ProcessTree(pid_t root);

  [[nodiscard]] Usage measure();

  /// The name of the process that has used the most CPU time.
  [[nodiscard]] const std::string& busiest() const { return busiest_.second; }

 private:
  void find_new_members();

  pid_t root_;
  core::FileDescriptor root_stat_;
  /// Every process that has been seen, and whether it is a descendant.
  std::map<pid_t, bool> is_member_;
  Usage before_start_;
  Usage so_far_;
  std::pair<std::uint64_t, std::string> busiest_;
};

}  // namespace skelcast::watcher
