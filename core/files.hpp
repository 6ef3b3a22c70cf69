// Whole files, which is how Skelcast's processes hand things to each other. Failures throw
// std::system_error or std::runtime_error, naming the file and the cause.
#pragma once

#include <sys/types.h>

#include <cstddef>
#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

namespace skelcast::core {

class FileDescriptor {
 public:
  FileDescriptor() = default;
  explicit FileDescriptor(int descriptor) : descriptor_(descriptor) {}
  FileDescriptor(FileDescriptor&& other) noexcept : descriptor_(std::exchange(other.descriptor_, -1)) {}
  FileDescriptor& operator=(FileDescriptor&& other) noexcept {
    std::swap(descriptor_, other.descriptor_);
    return *this;
  }
  FileDescriptor(const FileDescriptor&) = delete;
  FileDescriptor& operator=(const FileDescriptor&) = delete;
  ~FileDescriptor();

  [[nodiscard]] int get() const { return descriptor_; }
  explicit operator bool() const { return descriptor_ >= 0; }

 private:
  int descriptor_ = -1;
};

/// Throws std::system_error for errno, with `what` in front of the cause.
[[noreturn]] void throw_errno(const std::string& what);

/// Reads to the end. `name` is for messages.
[[nodiscard]] std::string read_all(int descriptor, std::size_t max_bytes, const std::string& name);
void write_all(int descriptor, std::string_view bytes, const std::string& name);

/// For a file that the user named, which may be a link or a pipe.
[[nodiscard]] std::string read_file(const std::filesystem::path& path, std::size_t max_bytes);

/// For a file found in the spool: refuses links, FIFOs, devices and files that `owner` does not own.
[[nodiscard]] std::string read_owned_file(const std::filesystem::path& path, uid_t owner,
                                          std::size_t max_bytes);

/// Writes beside the file and renames, so that a reader sees the old content or the new, never a part.
void replace_file(const std::filesystem::path& path, std::string_view bytes, mode_t mode = 0600,
                  std::optional<uid_t> owner = std::nullopt);

}  // namespace skelcast::core
