// One rank's file accesses, on scratch files. No recorded path exists in a skeleton, so none can be touched.
#pragma once

#include <cstdint>
#include <filesystem>
#include <map>
#include <memory>

#include "replayer/file_plan.hpp"
#include "replayer/pages.hpp"
#include "replayer/scratch_file.hpp"
#include "replayer/world.hpp"
#include "skeleton/skeleton.hpp"

namespace skelcast::replayer {

class FilePlayer {
 public:
  /// Collective over the world. Opens the files and fills what will be read.
  FilePlayer(const skeleton::Skeleton& skeleton, skeleton::Rank rank, const Communicators& communicators,
             const std::filesystem::path& directory, std::uint64_t byte_cap);

  void run(const skeleton::FileAccess& access);

  /// Collective over the world. Drops what the window wrote, so that no later window's sync pays for it.
  void discard_writes(const skeleton::Window& window);

 private:
  struct OpenFile {
    std::unique_ptr<ScratchFile> file;
    FileLayout layout;
    std::uint64_t rank_offset = 0;     ///< Keeps the members of a shared file from topping up the same bytes.
    std::uint64_t unsynced_bytes = 0;  ///< That this rank wrote.
  };

  void write_filler(OpenFile& open, std::uint64_t position, std::uint64_t bytes);

  Pages buffer_;
  std::map<std::uint32_t, OpenFile> files_;  ///< By index in the skeleton.
};

}  // namespace skelcast::replayer
