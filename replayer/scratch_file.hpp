// A file of the replay's own, reached through the interface that the program used.
// Failures throw, naming the file and the cause.
#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <memory>

#include "skeleton/operation.hpp"

namespace skelcast::replayer {

class ScratchFile {
 public:
  ScratchFile() = default;
  ScratchFile(const ScratchFile&) = delete;
  ScratchFile& operator=(const ScratchFile&) = delete;
  virtual ~ScratchFile() = default;

  /// Reads or writes at `access.offset`, which is already a place in this file.
  virtual void transfer(const skeleton::FileAccess& access, std::byte* buffer) = 0;

  // For a shared file, these two are collective.
  virtual void sync() = 0;
  virtual void truncate(std::uint64_t bytes) = 0;
};

[[nodiscard]] std::unique_ptr<ScratchFile> open_posix_file(const std::filesystem::path& path,
                                                           bool synchronous);

}  // namespace skelcast::replayer
