// A user's entry in the controller's name service. Safe on any thread.
#pragma once

#include <sys/types.h>

#include <optional>
#include <string>

#include "core/ids.hpp"

namespace skelcast::daemon {

struct Account {
  std::string name;
  std::string home;
  gid_t group = 0;
};

[[nodiscard]] std::optional<Account> find_account(core::UserId user);

}  // namespace skelcast::daemon
