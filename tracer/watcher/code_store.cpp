#include "tracer/watcher/code_store.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <filesystem>
#include <optional>

#include "core/file_system.hpp"

namespace skelcast::watcher {
namespace {

/// Past this, all further code is one object that cannot be read.
constexpr std::size_t kMaxObjects = 2048;

/// Code may use AVX safely only after `xgetbv` with ecx = 0 has shown that the kernel saves its registers.
bool asks_for_avx(std::string_view code) {
  using namespace std::string_view_literals;
  constexpr std::string_view kXgetbv = "\x0f\x01\xd0";
  constexpr std::size_t kNearby = 24;
  for (std::size_t at = code.find(kXgetbv, kNearby); at != std::string_view::npos;
       at = code.find(kXgetbv, at + 1)) {
    const std::string_view before = code.substr(at - kNearby, kNearby);
    const auto opcode = static_cast<std::uint8_t>(code[at - 2]);
    const bool moves_to_ecx = opcode == 0x89 && (static_cast<std::uint8_t>(code[at - 1]) & 0xc7U) == 0xc1;
    if (moves_to_ecx) return true;
    // The same bytes are a constant of 15 and then an addition.
    if (opcode == 0x83 || opcode == 0xc1) continue;
    for (const std::string_view clears_ecx : {"\x31\xc9"sv, "\x33\xc9"sv, "\xb9\0\0\0\0"sv}) {
      if (before.find(clears_ecx) != std::string_view::npos) return true;
    }
  }
  return false;
}

}  // namespace

std::uint32_t CodeStore::object_of(pid_t process, const Mapping& mapping) {
  const bool in_file = mapping.inode != 0;
  const std::pair key{mapping.inode, in_file ? std::hash<std::string_view>{}(mapping.path)
                                             : static_cast<std::size_t>(process)};
  if (const auto known = object_by_inode_and_name_.find(key); known != object_by_inode_and_name_.end())
    return known->second;
  if (objects_.size() == kMaxObjects) objects_.push_back({.path = "/"});
  if (objects_.size() > kMaxObjects) return kMaxObjects;
  // Whoever compiles at run time does so for the CPU that it finds.
  objects_.push_back(in_file ? CodeObject{std::string{mapping.path}, mapping.inode}
                             : CodeObject{.fallback = Fallback::sure});
  return object_by_inode_and_name_[key] = static_cast<std::uint32_t>(objects_.size() - 1);
}

int CodeStore::open(std::uint32_t index, pid_t process) {
  core::FileDescriptor& file = open_[index];
  if (file) return file.get();
  const auto open_regular = [](const std::string& path, std::optional<std::uint64_t> inode) {
    struct stat status {};
    const bool is_it = ::stat(path.c_str(), &status) == 0 && S_ISREG(status.st_mode) &&
                       status.st_ino == inode.value_or(status.st_ino);
    return core::FileDescriptor{is_it ? ::open(path.c_str(), O_RDONLY | O_NONBLOCK | O_CLOEXEC) : -1};
  };
  const CodeObject& object = objects_[index];
  file = open_regular(fmt::format("/proc/{}/{}", process, object.path.empty() ? "mem" : "root" + object.path),
                      std::nullopt);
  // The process has ended, and outside its container that name may be another file's. On NFS, a file that is
  // open here would keep the job from removing its directory.
  if (!file && object.path.starts_with('/') && core::network_file_system(object.path) != "NFS")
    file = open_regular(object.path, object.inode);
  return file.get();
}

std::array<CodeAddress, 3> CodeStore::lines_around(CodeAddress address) {
  const CodeAddress own{address.object, address.offset - address.offset % kLineBytes};
  return {own + -static_cast<std::int64_t>(kLineBytes), own, own + kLineBytes};
}

void CodeStore::copy_around(CodeAddress address, pid_t process) {
  for (const CodeAddress line : lines_around(address)) {
    if (lines_.contains(line)) continue;
    std::array<std::uint8_t, kLineBytes> code{};
    if (::pread(open(line.object, process), code.data(), code.size(), static_cast<off_t>(line.offset)) > 0)
      add(line, code);
  }
}

void CodeStore::add(CodeAddress start, std::span<const std::uint8_t> code) {
  for (std::size_t at = 0; at < code.size(); at += kLineBytes) {
    std::ranges::copy(code.subspan(at, std::min(kLineBytes, code.size() - at)),
                      lines_[start + static_cast<std::int64_t>(at)].begin());
  }
}

void CodeStore::look_for_fallback(std::uint32_t index, pid_t process) {
  CodeObject& object = objects_[index];
  if (object.fallback != Fallback::not_looked_for) return;
  // The loader chooses among the C library's versions of a function.
  const std::string name = std::filesystem::path{object.path}.filename();
  const bool is_libc = std::ranges::any_of(std::array{"libc.", "libc-", "libm.", "libm-", "libmvec.", "ld-"},
                                           [&](const char* start) { return name.starts_with(start); });
  object.fallback = is_libc ? Fallback::sure : Fallback::none;
  constexpr off_t kMostScanned = 64 << 20U;
  constexpr off_t kOverlap = 32;
  std::string block(std::size_t{64} << 10U, '\0');
  for (off_t at = 0; at < kMostScanned && object.fallback == Fallback::none;
       at += std::ssize(block) - kOverlap) {
    const ssize_t count = ::pread(open(index, process), block.data(), block.size(), at);
    if (count <= 0) break;
    if (asks_for_avx({block.data(), static_cast<std::size_t>(count)})) object.fallback = Fallback::likely;
  }
}

void CodeStore::keep_only_around(std::span<const CodeAddress> addresses) {
  decltype(lines_) kept;
  for (const CodeAddress address : addresses) {
    for (const CodeAddress line : lines_around(address)) kept.insert(lines_.extract(line));
  }
  lines_ = std::move(kept);
}

std::span<const std::uint8_t> CodeStore::read(CodeAddress address, std::span<std::uint8_t> buffer) const {
  std::size_t filled = 0;
  while (filled < buffer.size()) {
    const std::uint64_t within = (address.offset + filled) % kLineBytes;
    const auto line = lines_.find({address.object, address.offset + filled - within});
    if (line == lines_.end()) break;
    const std::size_t count = std::min(kLineBytes - within, buffer.size() - filled);
    std::ranges::copy(std::span{line->second}.subspan(within, count), buffer.subspan(filled).begin());
    filled += count;
  }
  return buffer.first(filled);
}

}  // namespace skelcast::watcher
