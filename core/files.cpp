#include "core/files.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <stdexcept>
#include <system_error>

namespace skelcast::core {

FileDescriptor::~FileDescriptor() {
  if (descriptor_ >= 0) ::close(descriptor_);
}

void throw_errno(const std::string& what) { throw std::system_error(errno, std::generic_category(), what); }

std::string read_all(int descriptor, std::size_t max_bytes, const std::string& name) {
  const auto refuse_past_limit = [&](std::size_t size) {
    if (size <= max_bytes) return;
    throw std::runtime_error(fmt::format("{} is larger than the limit of {} bytes", name, max_bytes));
  };
  std::string bytes;
  if (struct stat status{}; ::fstat(descriptor, &status) == 0 && S_ISREG(status.st_mode)) {
    refuse_past_limit(static_cast<std::size_t>(status.st_size));
    bytes.reserve(static_cast<std::size_t>(status.st_size));
  }
  std::array<char, 1 << 16> block{};
  while (true) {
    const ssize_t count = ::read(descriptor, block.data(), block.size());
    if (count == 0) return bytes;
    if (count < 0 && errno != EINTR) throw_errno("cannot read " + name);
    if (count > 0) bytes.append(block.data(), static_cast<std::size_t>(count));
    refuse_past_limit(bytes.size());
  }
}

void write_all(int descriptor, std::string_view bytes, const std::string& name) {
  while (!bytes.empty()) {
    const ssize_t count = ::write(descriptor, bytes.data(), bytes.size());
    if (count < 0 && errno != EINTR) throw_errno("cannot write " + name);
    if (count > 0) bytes.remove_prefix(static_cast<std::size_t>(count));
  }
}

std::string read_file(const std::filesystem::path& path, std::size_t max_bytes) {
  const FileDescriptor file{::open(path.c_str(), O_RDONLY | O_CLOEXEC)};
  if (!file) throw_errno("cannot open " + path.string());
  return read_all(file.get(), max_bytes, path.string());
}

std::string read_owned_file(const std::filesystem::path& path, uid_t owner, std::size_t max_bytes) {
  // Without O_NONBLOCK, opening a FIFO would wait for a writer.
  const FileDescriptor file{::open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK)};
  if (!file && errno == ELOOP) throw std::runtime_error(path.string() + " is a symbolic link");
  struct stat status {};
  if (!file || ::fstat(file.get(), &status) != 0) throw_errno("cannot open " + path.string());
  if (!S_ISREG(status.st_mode)) throw std::runtime_error(path.string() + " is not a regular file");
  if (status.st_uid != owner) throw std::runtime_error(path.string() + " belongs to another user");
  return read_all(file.get(), max_bytes, path.string());
}

void replace_file(const std::filesystem::path& path, std::string_view bytes, mode_t mode,
                  std::optional<uid_t> owner) {
  // As root, the rename would replace even /dev/null or /dev/stdout. A stray FIFO is fair game.
  namespace fs = std::filesystem;
  std::error_code absent;
  if (fs::is_other(path, absent) && !fs::is_fifo(fs::symlink_status(path, absent))) {
    throw std::runtime_error(path.string() + " is a device or pipe; name a file");
  }
  std::string draft = path.string() + ".XXXXXX";
  const FileDescriptor file{::mkostemp(draft.data(), O_CLOEXEC)};
  if (!file) throw_errno("cannot write " + path.string());
  try {
    write_all(file.get(), bytes, path.string());
    if ((owner && ::fchown(file.get(), *owner, static_cast<gid_t>(-1)) != 0) ||
        ::fchmod(file.get(), mode) != 0 || ::rename(draft.c_str(), path.c_str()) != 0) {
      throw_errno("cannot write " + path.string());
    }
  } catch (...) {
    ::unlink(draft.c_str());
    throw;
  }
}

}  // namespace skelcast::core
