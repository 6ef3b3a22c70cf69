// Tells, before a command starts, whether it is certain to run with an MPI of MPICH's ABI. That ABI has no
// way in but a preload, which is harmless only there. It uses libc alone, for the SPANK plugin.
#pragma once

#include <array>
#include <climits>

namespace skelcast::core::mpich {

/// `MPI_DUP_FN` stands for it, so every library of the ABI defines it. Their builds for MPI-5's ABI do not.
inline constexpr const char* kAbiSymbol = "MPIR_Dup_fn";

/// In lib/skelcast. The first is for a program that uses the ABI, and the second for the process by which
/// Hydra's mpiexec starts programs on a node. Each takes itself out of the environment again.
inline constexpr const char* kRankPreload = "libskelcast-mpich.so";
inline constexpr const char* kProxyPreload = "libskelcast-hydra.so";

using FilePath = std::array<char, PATH_MAX>;

[[nodiscard]] bool is_mpich_library(const char* file);

/// The real path of what execvp() would run, given the value of PATH, which may be null. False for nothing.
[[nodiscard]] bool find_program(const char* command, const char* search_path, FilePath& program);

/// One of the two above, or null where there is any doubt. `library_path` is the value of LD_LIBRARY_PATH, or
/// null. For a program that calls MPI it asks the loader, in a child process, so call it without threads.
[[nodiscard]] const char* preload_for(const FilePath& program, const char* library_path);

}  // namespace skelcast::core::mpich
