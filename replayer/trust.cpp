// Follows a path as the kernel would, and looks at every directory and link on the way.
#include "replayer/trust.hpp"

#include <sys/stat.h>
#include <sys/xattr.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <charconv>
#include <cstring>
#include <deque>

namespace skelcast::replayer {

namespace fs = std::filesystem;

TrustedUsers::TrustedUsers(std::string_view text) {
  while (!text.empty()) {
    const char kind = text.front();
    id_t id = 0;
    const auto [end, error] = std::from_chars(text.data() + 1, text.data() + text.size(), id);
    if (error != std::errc{}) return;
    (kind == 'g' ? groups_ : users_).push_back(id);
    text.remove_prefix(end - text.data());
  }
}

std::string TrustedUsers::to_text() const {
  std::string text;
  for (const uid_t user : users_) text += "u" + std::to_string(user);
  for (const gid_t group : groups_) text += "g" + std::to_string(group);
  return text;
}

std::optional<std::string> TrustedUsers::find_doubt_in_entry(const fs::path& entry, bool is_last) const {
  struct stat status {};
  if (::lstat(entry.c_str(), &status) != 0) return entry.string() + ": " + std::strerror(errno);
  if (status.st_uid != 0 && status.st_uid != ::geteuid() && std::ranges::count(users_, status.st_uid) == 0)
    return entry.string() + " belongs to user " + std::to_string(status.st_uid);
  if (S_ISLNK(status.st_mode)) return std::nullopt;
  // In a directory such as /tmp, others can add entries but not replace the next one, whose owner is checked.
  if (S_ISDIR(status.st_mode) && (status.st_mode & S_ISVTX) != 0 && !is_last) return std::nullopt;

  // With an access list, the group's bits stand for everybody in the list.
  const auto is_group_trusted = [&] {
    return std::ranges::count(groups_, status.st_gid) > 0 &&
           ::lgetxattr(entry.c_str(), "system.posix_acl_access", nullptr, 0) < 0;
  };
  if ((status.st_mode & S_IWOTH) != 0 || ((status.st_mode & S_IWGRP) != 0 && !is_group_trusted()))
    return "other users can write " + entry.string();
  return std::nullopt;
}

std::optional<std::string> TrustedUsers::find_doubt(const fs::path& path) const {
  constexpr int kMostLinks = 40;
  std::error_code ignored;
  const fs::path whole = fs::absolute(path, ignored);
  std::deque<fs::path> ahead{whole.begin(), whole.end()};
  fs::path reached = "/";
  for (int links = 0; !ahead.empty();) {
    // What has been reached holds no link, so `..` means what it seems to.
    const fs::path entry = (reached / ahead.front()).lexically_normal();
    ahead.pop_front();
    if (auto doubt = find_doubt_in_entry(entry, /*is_last=*/false)) return doubt;
    if (!fs::is_symlink(entry, ignored)) {
      reached = entry;
      continue;
    }
    if (++links > kMostLinks) return path.string() + " is a loop of links";
    const fs::path target = fs::read_symlink(entry, ignored);
    ahead.insert(ahead.begin(), target.begin(), target.end());
  }
  return find_doubt_in_entry(reached, /*is_last=*/true);
}

}  // namespace skelcast::replayer
