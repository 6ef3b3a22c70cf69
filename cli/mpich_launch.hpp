// What a launch under an MPI of MPICH's ABI needs that one under Open MPI does not.
#pragma once

#include <map>
#include <string>

#include "cli/launching.hpp"
#include "trace/mpi_setup.hpp"

namespace skelcast::cli {

/// LD_PRELOAD with the way to the tracer, if a word of these commands is Hydra's mpiexec or a program that
/// needs the ABI. Nothing otherwise, since no other launch needs a preload.
[[nodiscard]] std::map<std::string, std::string> preload_for_mpich(const CommandLine& launch,
                                                                   const CommandLine& launcher);

/// Debian's `mpirun` may be any MPI's, and Hydra's knows no --oversubscribe.
[[nodiscard]] CommandLine default_launcher(int ranks, trace::MpiAbi abi);

}  // namespace skelcast::cli
