// What Skelcast saves and costs at this site, from the daemon's runs and the simulator.
#pragma once

#include <nlohmann/json_fwd.hpp>

namespace skelcast::cli::report {

/// `runs` is the daemon's answer to "runs". Null when no job can be replayed.
[[nodiscard]] nlohmann::json gain_document(const nlohmann::json& runs);

}  // namespace skelcast::cli::report
