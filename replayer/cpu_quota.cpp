#include "replayer/cpu_quota.hpp"

#include <fstream>
#include <string>

namespace skelcast::replayer {
namespace {

namespace fs = std::filesystem;

/// An unlimited group says "max" under v2, which fails to parse, and -1 under v1.
std::optional<CpuQuota> read_quota(const fs::path& group) {
  long allowed = 0;
  long period = 0;
  if (!(std::ifstream(group / "cpu.max") >> allowed >> period)) {
    std::ifstream(group / "cpu.cfs_quota_us") >> allowed;
    std::ifstream(group / "cpu.cfs_period_us") >> period;
  }
  if (allowed <= 0 || period <= 0) return std::nullopt;
  return CpuQuota{.cores = static_cast<double>(allowed) / static_cast<double>(period),
                  .period = std::chrono::microseconds(period),
                  .group = group};
}

/// Where the hierarchy of a line of /proc/self/cgroup is mounted, if it can hold a CPU quota.
std::optional<fs::path> cpu_hierarchy(const std::string& controllers) {
  if (controllers.empty()) return "sys/fs/cgroup";
  if (("," + controllers + ",").find(",cpu,") == std::string::npos) return std::nullopt;
  return fs::path("sys/fs/cgroup") / controllers;
}

}  // namespace

std::optional<CpuQuota> find_cpu_quota(const fs::path& root) {
  std::optional<CpuQuota> tightest;
  std::ifstream memberships(root / "proc/self/cgroup");
  std::string number;
  std::string controllers;
  std::string path;
  while (std::getline(memberships, number, ':') && std::getline(memberships, controllers, ':') &&
         std::getline(memberships, path)) {
    const auto hierarchy = cpu_hierarchy(controllers);
    if (!hierarchy) continue;
    // In a container the mount point is the container's own group, so the walk ends there.
    for (fs::path group = fs::path(path).relative_path();; group = group.parent_path()) {
      const auto quota = read_quota(root / *hierarchy / group);
      if (quota && (!tightest || quota->cores < tightest->cores)) tightest = quota;
      if (group.empty()) break;
    }
  }
  return tightest;
}

}  // namespace skelcast::replayer
