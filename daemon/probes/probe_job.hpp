// A probe as Slurm sees it: which nodes it may take, and the batch job that replays a skeleton on them.
#pragma once

#include <filesystem>
#include <optional>

#include "core/skeleton_summary.hpp"
#include "daemon/node_map.hpp"
#include "slurm/client.hpp"

namespace skelcast::daemon {

/// Whether some waiting job of a user would be held up if `taken` were kept from it. `free` are the nodes
/// that are idle besides.
[[nodiscard]] bool would_delay_a_job(const NodeMap& nodes, const NodeSet& free, const NodeSet& taken);

/// Whether a job is waiting on a limit that a probe of this user and account would count toward.
[[nodiscard]] bool would_use_up_a_limit(const core::ClusterState& state, core::UserId user,
                                        const std::string& account);

/// As many nodes as `skeleton` says, from those of `free` that are typical of the class and suit the job.
[[nodiscard]] std::optional<NodeSet> choose_probe_nodes(const NodeMap& nodes, const NodeSet& free,
                                                        const MappedClass& node_class,
                                                        const core::SlurmJob& job,
                                                        const core::SkeletonSummary& skeleton);

/// It runs as the owner of `job`, on the skeleton that has been staged in `directory`.
[[nodiscard]] slurm::OwnJob probe_job(const core::SlurmJob& job, const core::SkeletonSummary& skeleton,
                                      const NodeMap& nodes, const NodeSet& chosen,
                                      const std::filesystem::path& directory, const core::Settings& settings);

}  // namespace skelcast::daemon
