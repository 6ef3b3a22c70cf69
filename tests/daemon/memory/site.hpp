// The whole daemon and a real cache, around a MemorySlurm.
#pragma once

#include "daemon/daemon.hpp"
#include "tests/daemon/memory/worker.hpp"
#include "tests/support/places.hpp"

namespace skelcast::test {

inline constexpr core::UserId kAnn{1001};
inline constexpr core::UserId kBo{1002};

[[nodiscard]] core::JobRequest request_of(core::UserId user, std::uint32_t nodes = 1,
                                          core::Seconds limit = std::chrono::hours{1});

class MemorySite {
 public:
  /// The slow nodes come first, so that Slurm by itself chooses them. They run at half speed.
  explicit MemorySite(std::size_t slow_nodes = 3, std::size_t fast_nodes = 3);

  /// As after a crash.
  void restart();
  /// The time from one pass to the next goes by, and Slurm schedules.
  void step();
  void run_for(core::Seconds time);
  /// Returns the classes' hostlists once the survey has nothing left to do.
  std::string survey();
  /// Runs the job to its end, and whatever probes follow it.
  core::JobRecord run(const core::JobRequest& request, const std::string& script);

  [[nodiscard]] core::JobRecord record(core::JobId id) const { return cache.find_job(id).value(); }
  [[nodiscard]] core::NodeClassId class_of(const std::string& node) const;
  [[nodiscard]] std::ptrdiff_t probes() const;

  TemporaryDirectory state_dir;
  MemorySlurm slurm{state_dir.path()};
  MemoryWorker worker{slurm};
  skeleton_cache::Cache cache{slurm.settings().cache_dir(), daemon::cache_limits(slurm.settings())};
  /// Empty while it is down.
  std::optional<daemon::Daemon> daemon;
};

}  // namespace skelcast::test
