// A user's entry in the controller's name service. Safe on any thread.
#pragma once

#include <sys/types.h>

#include <optional>
#include <string>

#include "core/ids.hpp"

namespace skelcast::core {

struct Account {
  std::string name;
  std::string home;
  gid_t group = 0;
};

[[nodiscard]] std::optional<Account> find_account(UserId user);

/// The number itself for a user with no account on this host.
[[nodiscard]] std::string user_name(UserId user);

/// Takes a name or a number.
[[nodiscard]] std::optional<UserId> find_user(const std::string& name);

}  // namespace skelcast::core
