// Puts back everything that Skelcast has changed in Slurm. It needs neither the daemon nor the cache: each
// job's mark holds the old values, and was written in the same update as the change.
#pragma once

#include <string>
#include <vector>

#include "slurm/client.hpp"

namespace skelcast::slurm {

struct Undone {
  std::vector<core::JobId> restored;
  std::vector<core::JobId> cancelled;
  std::vector<std::string> released;
  std::vector<std::string> failures;
};

[[nodiscard]] Undone undo(SlurmClient& slurm);

}  // namespace skelcast::slurm
