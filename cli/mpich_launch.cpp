#include "cli/mpich_launch.hpp"

#include <algorithm>
#include <cstdlib>
#include <filesystem>

#include "core/installation.hpp"
#include "core/mpich/programs.hpp"

namespace skelcast::cli {
namespace {

/// Intel MPI's mpirun and mpiexec are scripts beside it.
bool is_hydra(const std::filesystem::path& program) {
  const std::string name = program.filename();
  std::error_code unreadable;
  return (name == "mpiexec.hydra" || name == "mpiexec" || name == "mpirun") &&
         std::filesystem::exists(program.parent_path() / "hydra_pmi_proxy", unreadable);
}

bool names_mpich(const std::string& word) {
  core::mpich::FilePath program{};
  return core::mpich::find_program(word.c_str(), std::getenv("PATH"), program) &&
         (is_hydra(program.data()) ||
          core::mpich::preload_for(program, std::getenv("LD_LIBRARY_PATH")) != nullptr);
}

}  // namespace

std::map<std::string, std::string> preload_for_mpich(const CommandLine& launch, const CommandLine& launcher) {
  if (std::ranges::none_of(launch, names_mpich) && std::ranges::none_of(launcher, names_mpich)) return {};
  const char* others = std::getenv("LD_PRELOAD");
  const std::string own = core::installed_library("libskelcast-preload.so");
  return {{"LD_PRELOAD", others == nullptr ? own : others + (":" + own)}};
}

CommandLine default_launcher(int ranks, trace::MpiAbi abi) {
  if (abi == trace::MpiAbi::open_mpi) return default_launcher(ranks);
  return {"mpiexec.hydra", "-n", std::to_string(ranks)};
}

}  // namespace skelcast::cli
