#include "replayer/scratch_file.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <string>

#include "core/files.hpp"

namespace skelcast::replayer {
namespace {

class PosixFile final : public ScratchFile {
 public:
  PosixFile(const std::filesystem::path& path, bool synchronous)
      : name_("scratch file " + path.string()),
        file_(
            ::open(path.c_str(), O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC | (synchronous ? O_DSYNC : 0), 0600)) {
    if (!file_) core::throw_errno(name_);
  }

  void transfer(const skeleton::FileAccess& access, std::byte* buffer) override {
    const std::uint64_t block = access.block_bytes > 0 ? access.block_bytes : access.bytes;
    for (std::uint64_t done = 0; done < access.bytes;) {
      const std::uint64_t bytes = std::min(block - done % block, access.bytes - done);
      const auto at = static_cast<off_t>(access.offset + done / block * access.stride_bytes + done % block);
      const ssize_t moved = access.action == skeleton::FileAction::read
                                ? ::pread(file_.get(), buffer, bytes, at)
                                : ::pwrite(file_.get(), buffer, bytes, at);
      if (moved <= 0) core::throw_errno(name_);
      done += moved;
    }
  }

  void sync() override {
    if (::fsync(file_.get()) != 0) core::throw_errno(name_);
  }

  void truncate(std::uint64_t bytes) override {
    if (::ftruncate(file_.get(), static_cast<off_t>(bytes)) != 0) core::throw_errno(name_);
  }

 private:
  std::string name_;
  core::FileDescriptor file_;
};

}  // namespace

std::unique_ptr<ScratchFile> open_posix_file(const std::filesystem::path& path, bool synchronous) {
  return std::make_unique<PosixFile>(path, synchronous);
}

}  // namespace skelcast::replayer
