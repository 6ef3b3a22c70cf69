// Puts back everything that Skelcast has changed in Slurm. It needs neither the daemon nor the cache: each
// job's mark holds the old values, and the last snapshot stands in for a mark that is lost or wrong.
#pragma once

#include <string>
#include <vector>

#include "core/snapshot.hpp"
#include "slurm/client.hpp"

namespace skelcast::slurm {

struct Undone {
  std::vector<core::JobId> restored;
  std::vector<core::JobId> cancelled;
  std::vector<std::string> released;
  std::vector<std::string> failures;
};

/// An empty one when the file is missing or damaged.
[[nodiscard]] core::Snapshot last_snapshot(const core::Settings& settings);

/// Readable by slurmctld's user and by nobody else.
void publish(const core::Snapshot& snapshot, const core::SlurmConfiguration& configuration);

/// Expires the snapshot before it changes anything, so that the plugins set nothing again.
[[nodiscard]] Undone undo(Client& slurm, const core::SlurmConfiguration& configuration);

}  // namespace skelcast::slurm
