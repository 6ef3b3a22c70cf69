// The daemon's state in Prometheus's text format. It names no user, job or program.
#pragma once

#include <string>

#include "daemon/service/request.hpp"

namespace skelcast::daemon::service {

[[nodiscard]] std::string gather_metrics(const Context& context);

}  // namespace skelcast::daemon::service
