// Puts this process under the MPI library and the transport settings that the traced job had.
#pragma once

#include <chrono>
#include <string>
#include <vector>

#include "replayer/world.hpp"

namespace skelcast::replayer {

/// When the launcher started this process, even if it has been run again since. Call it first.
[[nodiscard]] std::chrono::steady_clock::time_point process_start();

struct MpiChoice {
  char** arguments = nullptr;              ///< Of main().
  std::vector<std::string> trusted_users;  ///< Beside root and this process's own.
};

/// Call before load_mpi_module(). A setting that the launcher gives outranks the job's. If the job's library
/// is not the system's, this runs the program again with it, and does not return. Throws when that library is
/// missing, or another user could have written it.
void adopt_job_mpi(const trace::MpiSetup& job, const MpiChoice& choice);

/// Loads the replayer's module for this ABI, over the job's library if that was adopted and else over the
/// system's. Throws when either is missing.
[[nodiscard]] StartWorld* load_mpi_module(trace::MpiAbi abi);

}  // namespace skelcast::replayer
