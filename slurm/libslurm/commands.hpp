// Submits Skelcast's own jobs with sbatch, run as the user who is to own them: under some kinds of
// authentication a job runs as whoever sent it, whatever the request says.
#pragma once

#include <filesystem>

#include "slurm/client.hpp"

namespace skelcast::slurm {

struct Destination {
  std::filesystem::path conf_file;
  /// Set in a federation, where another cluster with nodes of the same names might take the job.
  std::string cluster;
};

/// Throws SlurmError with sbatch's complaint.
[[nodiscard]] core::JobId sbatch(const SiteJob& job, const Destination& destination);

}  // namespace skelcast::slurm
