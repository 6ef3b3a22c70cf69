#include "daemon/account.hpp"

#include <pwd.h>

#include <array>

namespace skelcast::daemon {

std::optional<Account> find_account(core::UserId user) {
  passwd entry{};
  passwd* found = nullptr;
  std::array<char, 16384> strings{};
  ::getpwuid_r(core::raw(user), &entry, strings.data(), strings.size(), &found);
  if (found == nullptr) return std::nullopt;
  return Account{entry.pw_name, entry.pw_dir, entry.pw_gid};
}

}  // namespace skelcast::daemon
