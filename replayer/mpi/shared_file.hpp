// A scratch file that is reached through MPI-IO.
#pragma once

#include <mpi.h>

#include "replayer/scratch_file.hpp"

namespace skelcast::replayer::mpi {

/// Collective over `members`, as is closing it.
[[nodiscard]] std::unique_ptr<ScratchFile> open_together(const std::filesystem::path& path, MPI_Comm members,
                                                         bool strided);

}  // namespace skelcast::replayer::mpi
