#include "daemon/probes/replay_job.hpp"

#include <fmt/format.h>

#include "core/installation.hpp"
#include "core/job/own_names.hpp"
#include "worker/worker.hpp"

namespace skelcast::daemon {

std::chrono::minutes probe_time_limit(const core::Settings& settings) {
  // For launching the ranks, on top of the replay's own deadline.
  constexpr std::chrono::seconds kLaunchAllowance{20};
  return std::chrono::ceil<std::chrono::minutes>(settings.probe_max_time + kLaunchAllowance);
}

slurm::SiteJob replay_job(const core::SkeletonSummary& skeleton, const scheduling::NodeSet& chosen,
                          const scheduling::NodeMap& nodes, const core::Settings& settings) {
  const std::size_t ranks_per_node = (skeleton.ranks + chosen.count() - 1) / chosen.count();
  const bool fits = ranks_per_node * skeleton.threads <= nodes.state().nodes[chosen.find_first()].cpus;
  const std::string& mpi = skeleton.uses_mpich ? settings.mpi_for_mpich : settings.mpi;
  slurm::SiteJob job{.name = std::string{core::kProbeJobName},
                     .command = {core::installed_program("skelcast-replay"), worker::kStagedSkeleton,
                                 "--output", worker::kResultFile, "--scratch",
                                 settings.probe_scratch.empty() ? "." : settings.probe_scratch, "--deadline",
                                 fmt::to_string(settings.probe_max_time.count())},
                     .launch = {"--mpi=" + (skeleton.uses_mpi ? mpi : "none"), "--kill-on-bad-exit=1",
                                "--distribution=block", fmt::format("--ntasks={}", skeleton.ranks),
                                fits ? fmt::format("--cpus-per-task={}", skeleton.threads) : "--overcommit"},
                     .nodes = nodes.names_of(chosen),
                     .time_limit = probe_time_limit(settings)};
  for (const std::string& owner : settings.mpi_owners)
    job.command.insert(job.command.end(), {"--trust-user", owner});
  return job;
}

}  // namespace skelcast::daemon
