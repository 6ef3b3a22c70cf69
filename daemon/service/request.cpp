#include "daemon/service/request.hpp"

#include "core/account.hpp"

namespace skelcast::daemon::service {

core::UserId Request::subject() const {
  const auto name = given<std::string>("user");
  if (!name) return caller.user;
  const std::optional<core::UserId> user = core::find_user(*name);
  if (!user) throw rpc::Refusal(fmt::format("the controller has no user named '{}'", *name));
  if (!caller.may_act_for(*user)) {
    throw rpc::Refusal("permission denied: only root and SlurmUser may name another user");
  }
  return *user;
}

std::optional<core::UserId> Request::scope() const {
  if (caller.administrator && !given<std::string>("user")) return std::nullopt;
  return subject();
}

}  // namespace skelcast::daemon::service
