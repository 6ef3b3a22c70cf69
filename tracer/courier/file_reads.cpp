#include "tracer/courier/file_reads.hpp"

#include <sys/inotify.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstring>

namespace skelcast::tracer::courier {
namespace {

constexpr std::size_t kMostEntries = 256;
constexpr std::size_t kMostFiles = 1024;
/// Debian reserves it, and gives it to nobody.
constexpr uid_t kUnusedId = 65533;

}  // namespace

FileReads::FileReads() {
  if (::seteuid(kUnusedId) != 0) return;
  events_ = core::FileDescriptor{::inotify_init1(IN_NONBLOCK | IN_CLOEXEC)};
  if (::seteuid(0) != 0) core::throw_errno("cannot become root again");
}

void FileReads::listen_in(const std::filesystem::path& directory) {
  const auto listen = [&](const std::filesystem::path& each, std::uint32_t flags) {
    constexpr std::uint32_t kEvents = IN_CLOSE_NOWRITE | IN_MODIFY | IN_CREATE | IN_MOVED_TO | IN_ONLYDIR;
    const int id = ::inotify_add_watch(events_.get(), each.c_str(), kEvents | flags);
    if (id >= 0) directories_[id] = each;
  };
  listen(directory, 0);
  std::error_code gone;
  std::size_t seen = 0;
  for (std::filesystem::directory_iterator entry{directory, gone}, end;
       !gone && entry != end && ++seen <= kMostEntries; entry.increment(gone))
    listen(entry->path(), IN_DONT_FOLLOW);
}

void FileReads::take(const std::filesystem::path& file, bool is_read) {
  if (files_.size() == kMostFiles && !files_.contains(file)) return;
  const auto [entry, is_new] = files_.try_emplace(file);
  std::error_code gone;
  if (is_new && is_read) entry->second = std::filesystem::last_write_time(file, gone);
  if (!is_read && entry->second) entry->second = std::filesystem::file_time_type::min();
}

void FileReads::take_events() {
  std::array<char, 16384> buffer{};
  const ssize_t length = ::read(events_.get(), buffer.data(), buffer.size());
  inotify_event event{};
  for (ssize_t at = 0; at < length; at += static_cast<ssize_t>(sizeof event + event.len)) {
    std::memcpy(&event, &buffer[at], sizeof event);
    if (event.len > 0 && (event.mask & IN_ISDIR) == 0)
      take(directories_[event.wd] / &buffer[at + sizeof event], (event.mask & IN_CLOSE_NOWRITE) != 0);
  }
}

bool FileReads::any_was_edited() const {
  return std::ranges::any_of(files_, [](const auto& file) {
    std::error_code gone;
    return file.second && std::filesystem::last_write_time(file.first, gone) != *file.second && !gone;
  });
}

}  // namespace skelcast::tracer::courier
