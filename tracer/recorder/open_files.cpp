// Classifies descriptors.
#include "tracer/recorder/open_files.hpp"

#include <fcntl.h>
#include <sys/stat.h>

#include <algorithm>
#include <cerrno>
#include <charconv>
#include <mutex>
#include <string_view>
#include <utility>

#include "core/digest.hpp"

namespace skelcast::tracer {
namespace {

constexpr std::uint64_t kExaminedBit = 1;
constexpr std::uint64_t kSynchronousBit = 2;
constexpr std::uint64_t kDirectBit = 4;
constexpr std::uint64_t kIdBits = ~std::uint64_t{7};

bool lies_under(std::string_view path, std::initializer_list<std::string_view> folders) {
  return std::ranges::any_of(folders, [path](std::string_view folder) { return path.starts_with(folder); });
}

bool could_be_input(std::string_view path) {
  return !lies_under(path, {"/etc/", "/usr/lib", "/usr/share/zoneinfo/", "/run/"}) && !path.ends_with(".pyc");
}

}  // namespace

OpenFile OpenFiles::find(int descriptor, Operation use) {
  if (static_cast<std::size_t>(descriptor) >= known_.size()) return {};
  std::uint64_t state = known_[descriptor].load(std::memory_order_relaxed);
  if (state == 0) [[unlikely]] {
    const int callers_errno = errno;
    state = examine(descriptor, use);
    known_[descriptor].store(state, std::memory_order_relaxed);
    errno = callers_errno;
  }
  return {trace::FileId{state & kIdBits}, (state & kSynchronousBit) != 0, (state & kDirectBit) != 0};
}

void OpenFiles::forget(int descriptor) {
  if (static_cast<std::size_t>(descriptor) < known_.size())
    known_[descriptor].store(0, std::memory_order_relaxed);
}

std::uint64_t OpenFiles::examine(int descriptor, Operation use) {
  struct stat status {};
  if (fstat(descriptor, &status) != 0) return 0;
  if (!S_ISREG(status.st_mode)) return kExaminedBit;

  constexpr std::string_view kLinks = "/proc/self/fd/";
  std::array<char, 32> link{};
  std::to_chars(std::ranges::copy(kLinks, link.data()).out, &link.back(), descriptor);
  Path path{};
  if (readlink(link.data(), path.data(), path.size() - 1) < 0) return kExaminedBit;
  const std::string_view name{path.data()};
  if (lies_under(name, {"/proc/", "/sys/", "/dev/", "/memfd:"})) return kExaminedBit;
  if (use == Operation::file_read && could_be_input(name)) note_input(path);

  // By path, because device and inode numbers differ between the nodes that share a file.
  std::uint64_t state = (core::digest_of(name).low & kIdBits) | kExaminedBit;
  const int flags = fcntl(descriptor, F_GETFL);
  if ((flags & O_DSYNC) != 0) state |= kSynchronousBit;
  if ((flags & O_DIRECT) != 0) state |= kDirectBit;
  return state;
}

void OpenFiles::note_input(const Path& path) {
  const std::scoped_lock hold{inputs_lock_};
  const std::size_t count = input_count_.load();
  if (count == inputs_.size() || std::count(inputs_.data(), inputs_.data() + count, path) != 0) return;
  inputs_[count] = path;
  input_count_.store(count + 1);
}

std::vector<std::string> OpenFiles::paths_read() const {
  std::vector<std::string> paths(input_count_.load());
  for (std::size_t index = 0; index < paths.size(); ++index) paths[index] = inputs_[index].data();
  return paths;
}

}  // namespace skelcast::tracer
