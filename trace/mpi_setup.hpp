// Which MPI a run used, and how it was told to move messages, so that a replay can do the same.
#pragma once

#include <map>
#include <string>
#include <string_view>
#include <vector>

namespace skelcast::trace {

/// That of Open MPI 3 to 5.
inline constexpr std::string_view kMpiLibraryName = "libmpi.so.40";

struct MpiSetup {
  std::string library;  ///< An absolute path that ends in kMpiLibraryName. Empty when it is not known.
  /// The directories of LD_LIBRARY_PATH from which something had been loaded by the end of MPI_Init.
  std::vector<std::string> library_path;
  std::map<std::string, std::string> settings;  ///< Environment variables that pass is_transport_setting().

  bool operator==(const MpiSetup&) const = default;
};

inline constexpr std::size_t kMaxLibraryDirectories = 64;

/// True for a fixed list of variables that choose and tune transports, with a short and plain value. None can
/// name a file to load or write, so they are safe to set for another user.
[[nodiscard]] bool is_transport_setting(std::string_view name, std::string_view value);

/// Absolute, and free of all that the dynamic loader would split at or expand.
[[nodiscard]] bool is_plain_path(std::string_view path);

/// Whether every part is what the fields above promise.
[[nodiscard]] bool is_well_formed(const MpiSetup& setup);

}  // namespace skelcast::trace
