#include "daemon/probes/probe_job.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "core/installation.hpp"
#include "worker/worker.hpp"

namespace skelcast::daemon {
namespace {

/// For launching the ranks, on top of the replay's own deadline.
constexpr std::chrono::seconds kLaunchAllowance{20};

constexpr const char* kProbeScript = "#!/bin/sh\nexec srun \"$@\"\n";

/// An older job that fits idle nodes and has no planned start is being held back for others. A probe
/// makes no difference to it.
constexpr std::chrono::minutes kStillConsidered{2};

}  // namespace

bool would_delay_a_job(const NodeMap& nodes, const NodeSet& free, const NodeSet& taken) {
  const core::Instant now = nodes.state().now;
  const NodeSet both = free | taken;
  for (const core::SlurmJob& job : nodes.state().jobs) {
    if (!job.eligible || job.is_skelcasts_own()) continue;
    const NodeSet allowed = nodes.fit(job).nodes - nodes.set_of(job.excluded_nodes);
    if (!allowed.intersects(taken)) continue;
    const NodeSet& required = nodes.set_of(job.required_nodes);
    const bool starts_with_them = required.is_subset_of(both) && nodes.nodes_needed(job, allowed & both);
    const bool starts_without = required.is_subset_of(free) && nodes.nodes_needed(job, allowed & free);
    const bool is_next = job.submitted > now - kStillConsidered || job.start.has_value();
    if (starts_with_them && !starts_without && is_next) return true;
  }
  return false;
}

bool would_use_up_a_limit(const core::ClusterState& state, core::UserId user, const std::string& account) {
  return std::ranges::any_of(state.jobs, [&](const core::SlurmJob& job) {
    return job.at_limit && !job.is_skelcasts_own() && (job.user == user || job.account == account);
  });
}

std::optional<NodeSet> choose_probe_nodes(const NodeMap& nodes, const NodeSet& free,
                                          const MappedClass& node_class, const core::SlurmJob& job,
                                          const core::SkeletonSummary& skeleton) {
  const NodeSet candidates = (free & node_class.members & nodes.fit(job).nodes) - node_class.outliers;
  if (candidates.count() < skeleton.nodes || would_use_up_a_limit(nodes.state(), job.user, job.account)) {
    return std::nullopt;
  }
  NodeSet chosen = nodes.none();
  for (auto index = candidates.find_first(); chosen.count() < skeleton.nodes;
       index = candidates.find_next(index)) {
    chosen.set(index);
  }
  if (would_delay_a_job(nodes, free - chosen, chosen)) return std::nullopt;
  return chosen;
}

slurm::OwnJob probe_job(const core::SlurmJob& job, const core::SkeletonSummary& skeleton,
                        const NodeMap& nodes, const NodeSet& chosen, const std::filesystem::path& directory,
                        const core::Settings& settings) {
  const std::uint32_t ranks_per_node = (skeleton.ranks + skeleton.nodes - 1) / skeleton.nodes;
  const std::uint32_t node_cpus = nodes.state().nodes[chosen.find_first()].cpus;
  const bool fits = std::uint64_t{ranks_per_node} * skeleton.threads <= node_cpus;
  const std::filesystem::path& scratch = settings.probe_scratch.empty() ? directory : settings.probe_scratch;
  return {
      .role = core::JobRole::probe,
      .user = job.user,
      .group = job.group,
      .name = "skelcast-probe",
      .script = kProbeScript,
      .arguments = {"--mpi=" + settings.mpi, "--kill-on-bad-exit=1",
                    fmt::format("--nodes={}", skeleton.nodes), fmt::format("--ntasks={}", skeleton.ranks),
                    fits ? fmt::format("--cpus-per-task={}", skeleton.threads) : "--overcommit",
                    "--distribution=block", core::installed_program("skelcast-replay"),
                    directory / worker::kStagedSkeleton, "--output", directory / worker::kReplayResult,
                    "--scratch", scratch, "--deadline", fmt::to_string(settings.probe_max_time.count())},
      .work_dir = directory,
      .output = directory / worker::kProbeOutput,
      .partitions = job.partitions,
      .account = job.account,
      .qos = settings.probe_qos,
      .nodes = nodes.names_of(chosen),
      .tasks = skeleton.nodes,
      .time_limit = std::chrono::ceil<std::chrono::minutes>(settings.probe_max_time + kLaunchAllowance),
  };
}

}  // namespace skelcast::daemon
