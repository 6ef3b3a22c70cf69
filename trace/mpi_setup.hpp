// Which MPI a run used, and how it was told to move messages, so that a replay can do the same.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <vector>

namespace skelcast::trace {

/// Intel MPI, MVAPICH and Cray MPICH have MPICH's, each under a soname of its own.
enum class MpiAbi : std::uint8_t { open_mpi, mpich };

/// As in the names of Skelcast's libraries.
[[nodiscard]] constexpr std::string_view name_of(MpiAbi abi) {
  return abi == MpiAbi::mpich ? "mpich" : "openmpi";
}

/// That of Open MPI 3 to 5.
inline constexpr std::string_view kOpenMpiLibraryName = "libmpi.so.40";
/// Every Open MPI defines it, and no other MPI.
inline constexpr const char* kOpenMpiSymbol = "ompi_mpi_comm_world";

struct MpiSetup {
  std::string library;  ///< An absolute path that passes names_mpi_library(). Empty when it is not known.
  /// The directories of LD_LIBRARY_PATH from which something had been loaded by the end of MPI_Init.
  std::vector<std::string> library_path;
  std::map<std::string, std::string> settings;  ///< Environment variables that pass is_transport_setting().
  MpiAbi abi = MpiAbi::open_mpi;

  bool operator==(const MpiSetup&) const = default;
};

inline constexpr std::size_t kMaxLibraryDirectories = 64;

/// Whether this variable tells an MPI that was moved after its build where its parts are.
[[nodiscard]] bool locates_installation(std::string_view name);

/// True for a fixed list of variables that choose and tune transports, with a short and plain value. Only
/// those that locate the installation can name a file, so the others are safe to set for another user.
[[nodiscard]] bool is_transport_setting(std::string_view name, std::string_view value);

/// Absolute, and free of all that the dynamic loader would split at or expand.
[[nodiscard]] bool is_plain_path(std::string_view path);

/// A plain path whose file name is one that a library of this ABI could have. For MPICH's that is any name,
/// so whoever loads it must look at its symbols first.
[[nodiscard]] bool names_mpi_library(std::string_view path, MpiAbi abi);

/// Whether every part is what the fields above promise.
[[nodiscard]] bool is_well_formed(const MpiSetup& setup);

}  // namespace skelcast::trace
