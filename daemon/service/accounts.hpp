// User names and ids, from the host's name service. Safe on any thread.
#pragma once

#include <sys/types.h>

#include <optional>
#include <string>

namespace skelcast::daemon::service {

/// The number itself for a user with no account on this host.
[[nodiscard]] std::string user_name(uid_t user);

/// Takes a name or a number.
[[nodiscard]] std::optional<uid_t> find_user(const std::string& name);

}  // namespace skelcast::daemon::service
