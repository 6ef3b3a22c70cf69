// Runs MPI launches for `record` and `predict`.
#pragma once

#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "core/time.hpp"
#include "skeleton/replay/result.hpp"

namespace skelcast::cli {

using CommandLine = std::vector<std::string>;

/// A directory for this user alone, removed with its contents at the end of its scope.
class PrivateDirectory {
 public:
  /// Falls back to the system's temporary directory when `parent` cannot be written.
  explicit PrivateDirectory(const std::filesystem::path& parent);
  PrivateDirectory(const PrivateDirectory&) = delete;
  PrivateDirectory& operator=(const PrivateDirectory&) = delete;
  ~PrivateDirectory();

  [[nodiscard]] const std::filesystem::path& path() const { return path_; }

 private:
  std::filesystem::path path_;
};

struct LaunchOptions {
  std::map<std::string, std::string> environment;  ///< Added to this process's own.
  bool output_to_stderr = false;
  bool reads_input = false;
};

struct Launched {
  int status = 0;  ///< As a shell reports it: 128 + N after signal N.
  bool interrupted = false;
  core::Seconds wall{0};
};

/// Waits for the command even after Ctrl-C or SIGTERM, which it passes on, so that the caller can clean up.
/// Throws std::system_error when the command cannot be started.
[[nodiscard]] Launched launch(const CommandLine& command, const LaunchOptions& options);

[[nodiscard]] CommandLine default_launcher(int ranks);

struct ReplayRequest {
  std::filesystem::path skeleton;
  CommandLine launcher;
  std::filesystem::path scratch;
  std::optional<double> budget_seconds;
  std::optional<double> deadline_seconds;
  std::optional<std::uint64_t> scratch_mib;
  std::vector<std::string> trusted_users;
  bool system_mpi = false;
};

/// Runs skelcast-replay. Throws std::runtime_error when it leaves no result.
[[nodiscard]] skeleton::replay::Result run_replay(const ReplayRequest& request);

}  // namespace skelcast::cli
