// The job that replays a skeleton on some nodes.
#pragma once

#include "core/skeleton_summary.hpp"
#include "scheduling/node_map.hpp"
#include "slurm/client.hpp"

namespace skelcast::daemon {

[[nodiscard]] std::chrono::minutes probe_time_limit(const core::Settings& settings);

[[nodiscard]] slurm::SiteJob replay_job(const core::SkeletonSummary& skeleton,
                                        const scheduling::NodeSet& chosen, const scheduling::NodeMap& nodes,
                                        const core::Settings& settings);

}  // namespace skelcast::daemon
