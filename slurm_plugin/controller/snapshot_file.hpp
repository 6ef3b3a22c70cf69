// Reads the daemon's snapshot file whenever it changes, and hands it to threads that may not touch the disk.
#pragma once

#include <chrono>
#include <cstdint>
#include <filesystem>
#include <memory>
#include <mutex>
#include <string>

#include "core/snapshot.hpp"

namespace skelcast::plugin {

/// How soon a plugin sees a new snapshot. Each look at an unchanged file costs one lstat.
inline constexpr std::chrono::milliseconds kSnapshotPollPause{100};

class SnapshotFile {
 public:
  /// For one thread of the plugin's own. Trusts only a regular file that belongs to root or to this process's
  /// user, and that nobody else may write. Returns why the file cannot be used, if that is news.
  std::string refresh(const std::filesystem::path& path);

  /// For any thread. Null before the first refresh, and empty and long expired while the file cannot be used.
  [[nodiscard]] std::shared_ptr<const core::Snapshot> latest() const;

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
  mutable std::mutex mutex_;
  std::shared_ptr<const core::Snapshot> latest_;
};

}  // namespace skelcast::plugin
