// A real Slurm with the real plugins, where the test takes the daemon's place and writes the snapshot.
#pragma once

#include <string>

#include "core/snapshot.hpp"
#include "tests/cluster/harness/cluster.hpp"

namespace skelcast::test {

class ScriptedDaemon {
 public:
  explicit ScriptedDaemon(const std::string& options = "");

  [[nodiscard]] const Cluster& cluster() const { return cluster_; }
  [[nodiscard]] const std::filesystem::path& snapshot_file() const { return snapshot_file_; }

  /// Writes the snapshot as it is.
  void write(const core::Snapshot& snapshot) const;

  /// Writes it with an hour to live, and returns once job_submit has read this very one.
  void publish(core::Snapshot snapshot = {}) const;

  /// The key under which job_submit will look for `sbatch OPTIONS` of this script.
  [[nodiscard]] core::Digest key_of(const std::string& options, const std::string& body) const;

 private:
  Cluster cluster_;
  std::filesystem::path snapshot_file_;
};

/// As the daemon would.
void narrow(const Cluster& cluster, core::JobId id, const std::string& excluded_nodes,
            const std::string& own = "");

/// Without NICE_OFFSET, as sprio shows it.
[[nodiscard]] int site_factor_of(const Cluster& cluster, core::JobId id);

}  // namespace skelcast::test
