#include "tracer/spool/launcher.hpp"

#include <unistd.h>

#include <algorithm>
#include <climits>

#include "core/digest.hpp"
#include "core/this_process.hpp"
#include "tracer/recorder/clock.hpp"
#include "tracer/spool/process.hpp"

namespace skelcast::tracer {
namespace {

std::int64_t parent_of(std::int64_t process) {
  const std::string status = read_if_offered("/proc/" + std::to_string(process) + "/status");
  constexpr std::string_view kLabel = "\nPPid:\t";
  const std::size_t label = status.find(kLabel);
  return label == std::string::npos ? 0
                                    : number_in(std::string_view{status}.substr(label + kLabel.size()), 0);
}

/// The host and port of MPICH's mpiexec. Only its proxy is told them, and scripts may stand in between.
std::string hydra_address() {
  constexpr int kMostAncestors = 16;
  constexpr std::string_view kOption = "--control-port";
  if (variable("MPI_LOCALNRANKS").empty()) return {};
  std::int64_t process = getppid();
  for (int step = 0; step < kMostAncestors && process > 1; ++step, process = parent_of(process)) {
    const std::string words = read_if_offered("/proc/" + std::to_string(process) + "/cmdline");
    const std::size_t option = words.find(kOption);
    const std::string_view program = std::string_view{words}.substr(0, words.find('\0'));
    if (option != std::string::npos && program.ends_with("hydra_pmi_proxy"))
      return words.substr(option, words.find('\0', option + kOption.size() + 1) - option);
  }
  return {};
}

}  // namespace

int ranks_announced() {
  const std::string_view told = variable(variable("PMI_SIZE").empty() ? "SLURM_STEP_NUM_TASKS" : "PMI_SIZE");
  return static_cast<int>(std::clamp<std::int64_t>(number_in(told, 0), 1, INT_MAX));
}

std::string name_launch(int ranks) {
  std::string_view launch;
  for (const char* name : {"I_MPI_HYDRA_UUID", "PMIX_NAMESPACE", "PALS_APID"}) {
    if (launch.empty()) launch = variable(name);
  }
  // The job id of Open MPI's mpirun has only 16 bits, but it also makes a random key for every launch.
  core::Digest name = core::digest_of(launch)
                          .with(variable("OMPI_MCA_orte_precondition_transports"))
                          .with(variable("SLURM_JOB_ID"))
                          .with(variable("SLURM_RESTART_COUNT"));
  // Under those launchers only the remote ranks are in a Slurm step, so the step cannot be part of the name.
  if (launch.empty()) name = name.with(variable("SLURM_STEP_ID")).with(hydra_address());
  if (ranks == 1) name = name.with(getpid()).with(core::read_clock(CLOCK_REALTIME).count());
  return "launch-" + name.hex().substr(0, 16);
}

}  // namespace skelcast::tracer
