// Whether a file is safe to load as code. A skeleton names its MPI library, and skeletons come from other
// users.
#pragma once

#include <sys/types.h>

#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace skelcast::replayer {

/// Root, the user that this process runs as, and those named here.
class TrustedUsers {
 public:
  TrustedUsers() = default;
  /// From to_text().
  explicit TrustedUsers(std::string_view text);

  void add(uid_t user) { users_.push_back(user); }
  /// For a group that has no members but trusted users.
  void add_group(gid_t group) { groups_.push_back(group); }
  [[nodiscard]] std::string to_text() const;

  /// Why someone else could have written this file or directory, or changed what its path leads to. Nothing
  /// when nobody could.
  [[nodiscard]] std::optional<std::string> find_doubt(const std::filesystem::path& path) const;

 private:
  [[nodiscard]] std::optional<std::string> find_doubt_in_entry(const std::filesystem::path& entry,
                                                               bool is_last) const;

  std::vector<uid_t> users_;
  std::vector<gid_t> groups_;
};

/// By which the replayer hands its TrustedUsers to the guard in the dynamic loader.
inline constexpr const char* kTrustedUsersVariable = "SKELCAST_REPLAY_TRUSTS";

}  // namespace skelcast::replayer
