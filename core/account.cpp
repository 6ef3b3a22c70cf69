#include "core/account.hpp"

#include <pwd.h>

#include <array>
#include <charconv>

namespace skelcast::core {

std::optional<Account> find_account(UserId user) {
  passwd entry{};
  passwd* found = nullptr;
  std::array<char, 16384> strings{};
  ::getpwuid_r(raw(user), &entry, strings.data(), strings.size(), &found);
  if (found == nullptr) return std::nullopt;
  return Account{entry.pw_name, entry.pw_dir, entry.pw_gid};
}

std::string user_name(UserId user) {
  const std::optional<Account> account = find_account(user);
  return account ? account->name : std::to_string(raw(user));
}

std::optional<UserId> find_user(const std::string& name) {
  passwd entry{};
  passwd* found = nullptr;
  std::array<char, 16384> strings{};
  ::getpwnam_r(name.c_str(), &entry, strings.data(), strings.size(), &found);
  if (found != nullptr) return UserId{entry.pw_uid};

  uid_t number = 0;
  const char* const end = name.data() + name.size();
  const auto [stop, error] = std::from_chars(name.data(), end, number);
  if (error != std::errc{} || stop != end) return std::nullopt;
  return UserId{number};
}

}  // namespace skelcast::core
