#include "slurm/libslurm/commands.hpp"

#include <dlfcn.h>
#include <fmt/format.h>
#include <slurm/slurm.h>
#include <unistd.h>

#include <cstdlib>
#include <sstream>

#include "core/hostlist.hpp"
#include "core/process.hpp"

namespace skelcast::slurm {
namespace {

namespace fs = std::filesystem;

/// Slurm itself drops a job that has not started by then, so one cannot block the queue for long even when
/// the daemon has died.
constexpr std::chrono::minutes kSiteJobPatience{2};

/// Beside the libslurm in use, whether that is in PREFIX/lib or a folder below it, or else on the PATH.
fs::path commands_directory() {
  Dl_info library{};
  ::dladdr(reinterpret_cast<void*>(&slurm_init), &library);
  const fs::path above = fs::weakly_canonical(library.dli_fname).parent_path().parent_path();
  const char* path = std::getenv("PATH");
  std::istringstream places{fmt::format("{}/bin:{}/bin:{}", above.string(), above.parent_path().string(),
                                        path != nullptr ? path : "")};
  for (std::string place; std::getline(places, place, ':');) {
    const auto has = [&](const char* name) { return ::access((place + name).c_str(), X_OK) == 0; };
    if (place.starts_with('/') && has("/sbatch") && has("/srun")) return place;
  }
  throw SlurmError(
      "sbatch and srun are neither beside libslurm nor on skelcastd's PATH; set PATH in "
      "/etc/default/skelcastd");
}

core::JobId sbatch_to(const std::string& partitions, const SiteJob& job, const Destination& destination) {
  const fs::path commands = commands_directory();
  std::vector<std::string> words{
      commands / "sbatch",
      "--parsable",
      "--exclusive",
      fmt::format("--mem={}", job.memory_mib),
      "--no-requeue",
      "--output=output",
      "--job-name=" + job.name,
      "--chdir=" + job.directory,
      "--partition=" + partitions,
      "--nodelist=" + core::compress_hostlist(job.nodes),
      fmt::format("--nodes={}", job.nodes.size()),
      fmt::format("--time={}", job.time_limit.count()),
      fmt::format("--deadline=now+{}minutes", (job.time_limit + kSiteJobPatience).count())};
  if (!job.qos.empty()) words.push_back("--qos=" + job.qos);
  if (!destination.cluster.empty()) words.push_back("--clusters=" + destination.cluster);
  words.emplace_back("/dev/stdin");
  if (!job.launch.empty()) words.emplace_back("srun");
  words.insert(words.end(), job.launch.begin(), job.launch.end());
  words.insert(words.end(), job.command.begin(), job.command.end());
  const std::vector environment{"SLURM_CONF=" + destination.conf_file.string(),
                                fmt::format("PATH={}:/usr/local/bin:/usr/bin:/bin", commands.string())};
  try {
    const std::string id = core::run_as(job.user, {words, environment}, "#!/bin/sh\nexec \"$@\"\n",
                                        {.time = std::chrono::seconds{60}});
    return core::JobId{static_cast<std::uint32_t>(std::stoul(id))};
  } catch (const std::exception& error) {
    throw SlurmError(fmt::format("cannot submit {}: {}", job.name, error.what()));
  }
}

}  // namespace

core::JobId sbatch(const SiteJob& job, const Destination& destination) {
  try {
    return sbatch_to(job.partitions, job, destination);
  } catch (const SlurmError&) {
    // Under EnforcePartLimits=ALL, one partition that is closed to the job spoils the list.
    const std::vector<std::string> partitions = core::comma_separated(job.partitions);
    if (partitions.size() < 2) throw;
    for (const std::string& partition : partitions) {
      try {
        return sbatch_to(partition, job, destination);
      } catch (const SlurmError&) {
        continue;
      }
    }
    throw;
  }
}

}  // namespace skelcast::slurm
