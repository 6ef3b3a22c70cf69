// Finds the cgroup CPU quota that limits this process, under cgroup v1 or v2.
//
// A quota lets a process run at full speed and then stops it for the rest of the period, so a measurement of
// a few periods says little about a long run. Knowing the quota, CPU time gives the long-run pace exactly.
#pragma once

#include <chrono>
#include <filesystem>
#include <optional>

namespace skelcast::replayer {

struct CpuQuota {
  double cores = 1;  ///< CPU seconds a second, for all the processes of the group together.
  std::chrono::microseconds period{};
  std::filesystem::path group;  ///< Processes of one host that have the same group share the quota.
};

/// The tightest quota among this process's cgroup and its ancestors; nothing if there is none to be read.
/// `root` is where /proc and /sys are found.
[[nodiscard]] std::optional<CpuQuota> find_cpu_quota(const std::filesystem::path& root = "/");

}  // namespace skelcast::replayer
