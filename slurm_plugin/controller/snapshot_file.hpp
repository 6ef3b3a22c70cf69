// Notices when the daemon's snapshot file changes, and reads it. It touches the disk, so only a plugin's
// own thread may call it.
#pragma once

#include <chrono>
#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>

#include "core/snapshot.hpp"

namespace skelcast::plugin {

/// How soon a plugin sees a new snapshot. Each look at an unchanged file costs one lstat.
inline constexpr std::chrono::milliseconds kSnapshotPollPause{100};

struct LoadedSnapshot {
  /// Empty and long expired when the file cannot be used.
  core::Snapshot snapshot;
  /// Why it cannot be used, when that is not what was said last time. Otherwise empty.
  std::string new_problem;
};

class SnapshotFile {
 public:
  /// Nothing while the file is as it was at the last call. Trusts only a regular file that belongs to
  /// root or to this process's user, and that nobody else may write.
  [[nodiscard]] std::optional<LoadedSnapshot> read_if_changed(const std::filesystem::path& path);

 private:
  struct Version {
    std::filesystem::path path;
    std::uint64_t inode = 0;
    std::int64_t size = 0;
    std::chrono::nanoseconds changed{0};

    bool operator==(const Version&) const = default;
  };

  Version seen_;
  std::string problem_;
};

}  // namespace skelcast::plugin
