// What the commands about jobs share.
#pragma once

#include <map>
#include <nlohmann/json.hpp>
#include <optional>

#include "cli/output.hpp"

namespace skelcast::cli {

/// Throws UsageError unless it is such as `123`, `123_4` or `123+1`.
[[nodiscard]] std::string checked_job_id(const std::string& text);

/// From a list with commas.
[[nodiscard]] std::vector<std::string> checked_job_ids(const std::optional<std::string>& list);

/// The long names of states such as `R` or `timeout`. Throws UsageError for any that `known` lacks.
[[nodiscard]] std::vector<std::string> checked_states(const std::optional<std::string>& list,
                                                      const std::map<std::string, std::string>& known);

[[nodiscard]] Table prediction_table(const nlohmann::json& predictions, const Output& output);

}  // namespace skelcast::cli
