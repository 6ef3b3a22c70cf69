// The parts of the report that both the terminal and the page show: the gain, the coverage and the
// promotions.
#pragma once

#include <nlohmann/json_fwd.hpp>

#include "cli/output.hpp"

namespace skelcast::cli::report {

struct Section {
  std::string heading;
  std::string note;
  std::vector<Table> tables;
};

/// `data` is what `report --json` prints. What its reader may not see is left out.
[[nodiscard]] std::vector<Section> summary_of(const nlohmann::json& data);

}  // namespace skelcast::cli::report
