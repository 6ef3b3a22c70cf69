// The report as one HTML page, with no scripts and no outside resources. Users' text stays text.
#pragma once

#include <nlohmann/json_fwd.hpp>
#include <string>

namespace skelcast::cli::report {

/// `data` is the daemon's answer to "report".
[[nodiscard]] std::string page(const nlohmann::json& data);

}  // namespace skelcast::cli::report
