// penalties list and penalties lift. A user sees only their own.
#include "core/account.hpp"
#include "daemon/service/operations.hpp"

namespace skelcast::daemon::service {

Reply list_penalties(const Context& context, const Request& request) {
  Json penalties = Json::array();
  for (const auto& [user, until] : context.control.health().penalties) {
    if (request.caller.may_act_for(user))
      penalties.push_back({{"user", core::user_name(user)}, {"until", core::unix_time(until)}});
  }
  return {{{"penalties", std::move(penalties)}}};
}

Reply lift_penalty(const Context& context, const Request& request) {
  const core::UserId user = request.subject();
  const bool had_one = context.control.health().penalties.contains(user);
  context.control.lift_penalty(user);
  return {{{"user", core::user_name(user)}, {"lifted", had_one}}};
}

}  // namespace skelcast::daemon::service
