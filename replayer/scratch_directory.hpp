// A private directory that is removed, with all that it holds, when the replay ends.
#pragma once

#include <filesystem>

#include "replayer/world.hpp"

namespace skelcast::replayer {

class ScratchDirectory {
 public:
  /// Collective over the world: every rank gets the same new directory under `parent`.
  /// Throws std::system_error or std::runtime_error when it cannot be made, or is not this user's own.
  ScratchDirectory(const World& world, const std::filesystem::path& parent);
  ScratchDirectory(const ScratchDirectory&) = delete;
  ScratchDirectory& operator=(const ScratchDirectory&) = delete;
  ~ScratchDirectory();

  [[nodiscard]] const std::filesystem::path& path() const { return path_; }

 private:
  std::filesystem::path path_;
};

}  // namespace skelcast::replayer
