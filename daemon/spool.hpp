// The directories that jobs and probes keep in the shared spool. The daemon only lists them: whatever is
// inside is read and removed with the rights of its owner.
#pragma once

#include <filesystem>
#include <optional>

#include "daemon/context.hpp"

namespace skelcast::daemon::spool {

/// The job's trace directory, which exists once it has called MPI_Init. A link, a file or another user's
/// directory of that name is passed over. It waits for the file system, so call it in the background.
[[nodiscard]] std::optional<std::filesystem::path> find_trace(const std::filesystem::path& spool,
                                                              core::JobId job, core::UserId owner);

/// A name that nobody can guess, and so nobody can take first.
[[nodiscard]] std::filesystem::path new_probe_directory(const std::filesystem::path& spool);

void remove_later(Context& context, core::UserId owner, const std::filesystem::path& directory);

/// Removes, in the background, old directories of jobs that Slurm no longer lists and of lost probes.
void sweep(Context& context, const core::ClusterState& state);

}  // namespace skelcast::daemon::spool
