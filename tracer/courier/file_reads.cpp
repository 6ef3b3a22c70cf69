#include "tracer/courier/file_reads.hpp"

#include <sys/inotify.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstring>

namespace skelcast::tracer::courier {
namespace {

constexpr std::size_t kMostEntries = 256;
constexpr std::size_t kMostFiles = 4096;
/// By convention, no user has an id from here up.
constexpr uid_t kFirstUnusedId = 0x70000000;

}  // namespace

FileReads::FileReads() {
  const bool is_another = ::seteuid(kFirstUnusedId + static_cast<uid_t>(::getpid())) == 0;
  events_ = core::FileDescriptor{::inotify_init1(IN_NONBLOCK | IN_CLOEXEC)};
  if (is_another && ::seteuid(0) != 0) core::throw_errno("cannot become root again");
}

void FileReads::listen_in(const std::filesystem::path& directory) {
  const auto listen = [&](const std::filesystem::path& each, std::uint32_t flags) {
    constexpr std::uint32_t kEvents = IN_CLOSE_NOWRITE | IN_MODIFY | IN_CREATE | IN_MOVED_TO | IN_ONLYDIR;
    const int id = ::inotify_add_watch(events_.get(), each.c_str(), kEvents | flags);
    if (id >= 0) directories_[id] = each;
  };
  top_ = directory;
  listen(directory, 0);
  std::error_code gone;
  std::size_t seen = 0;
  for (std::filesystem::directory_iterator entry{directory, gone}, end;
       !gone && entry != end && ++seen <= kMostEntries; entry.increment(gone))
    listen(entry->path(), IN_DONT_FOLLOW);
}

void FileReads::take(const std::filesystem::path& file, bool is_read) {
  const std::size_t name = std::filesystem::hash_value(file);
  const auto note_in = [&](std::vector<core::FileName>& names) {
    if (names.size() < core::kMaxSeenFiles) names.push_back(core::name_within(top_, file));
  };
  if (!is_read) {
    in_doubt_ = in_doubt_ || read_.contains(file);
    if (written_.size() < 4 * kMostFiles && written_.insert(name).second) note_in(seen_.written);
  } else if (!written_.contains(name) && !read_.contains(file)) {
    std::error_code gone;
    in_doubt_ = in_doubt_ || read_.size() == kMostFiles;
    const auto written = std::filesystem::last_write_time(file, gone);
    if (!in_doubt_) read_[file] = written;
    // What the job's other nodes have written shows only by its time.
    if (written < started_) note_in(seen_.read);
  }
}

void FileReads::take_events() {
  std::array<char, 16384> buffer{};
  // The kernel's queue is no longer than this, and a busy job would fill it as fast as it is read.
  constexpr int kMostReads = 64;
  ssize_t length = 1;
  for (int count = 0; count < kMostReads && length > 0; ++count) {
    length = ::read(events_.get(), buffer.data(), buffer.size());
    inotify_event event{};
    for (ssize_t at = 0; at < length; at += static_cast<ssize_t>(sizeof event + event.len)) {
      std::memcpy(&event, &buffer[at], sizeof event);
      in_doubt_ = in_doubt_ || (event.mask & IN_Q_OVERFLOW) != 0;
      const bool is_read = (event.mask & IN_CLOSE_NOWRITE) != 0;
      if (event.len > 0 && (!is_read || (event.mask & IN_ISDIR) == 0))
        take(directories_[event.wd] / &buffer[at + sizeof event], is_read);
    }
  }
  // Listening on would only cost the job time.
  if (in_doubt_) events_ = {};
}

bool FileReads::any_was_edited() const {
  return in_doubt_ || std::ranges::any_of(read_, [](const auto& file) {
           std::error_code gone;
           return std::filesystem::last_write_time(file.first, gone) != file.second && !gone;
         });
}

}  // namespace skelcast::tracer::courier
