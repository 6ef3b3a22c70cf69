// Claims the cache's directory for one process, and sets it aside if LMDB could not safely open it.
#pragma once

#include <filesystem>
#include <optional>

#include "core/files.hpp"

namespace skelcast::skeleton_cache {

class CacheDirectory {
 public:
  /// Forks, so call it before starting threads. Throws when another process holds the directory.
  CacheDirectory(const std::filesystem::path& path, std::uint64_t map_bytes);

  /// Where a damaged cache was moved. It is never deleted: `mdb_dump` may still save something.
  [[nodiscard]] const std::optional<std::filesystem::path>& set_aside() const { return set_aside_; }

 private:
  core::FileDescriptor claim_;
  std::optional<std::filesystem::path> set_aside_;
};

}  // namespace skelcast::skeleton_cache
