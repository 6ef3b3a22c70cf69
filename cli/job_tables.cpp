#include "cli/job_tables.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>

#include "cli/answer_fields.hpp"
#include "cli/command.hpp"
#include "core/hostlist.hpp"
#include "core/job/label.hpp"

namespace skelcast::cli {

std::string checked_job_id(const std::string& text) {
  if (!core::leading_id(text))
    throw UsageError(fmt::format("'{}' is not a job id such as 123, 123_4 or 123+1", text));
  return text;
}

std::vector<std::string> checked_job_ids(const std::optional<std::string>& list) {
  std::vector<std::string> ids = core::comma_separated(list.value_or(""));
  std::ranges::transform(ids, ids.begin(), checked_job_id);
  return ids;
}

std::vector<std::string> checked_states(const std::optional<std::string>& list,
                                        const std::map<std::string, std::string>& known) {
  std::vector<std::string> states = core::comma_separated(list.value_or(""));
  for (std::string& state : states) {
    for (char& letter : state) letter = static_cast<char>(std::toupper(static_cast<unsigned char>(letter)));
    if (state == "ALL") return {};
    const auto found = std::ranges::find_if(
        known, [&](const auto& names) { return names.first == state || names.second == state; });
    if (found == known.end())
      throw UsageError(fmt::format("'{}' is no state that this command lists", state));
    state = found->second;
  }
  return states;
}

Table prediction_table(const nlohmann::json& predictions, const Output& output) {
  Table table{.header = {"Class", "Source", "Predicted", "Low", "High", "Basis"}};
  for (const nlohmann::json& prediction : predictions) {
    table.rows.push_back(
        {prediction.at("class").is_null() ? "any" : field::text(prediction.at("class")),
         field::text(prediction.at("source")), field::runtime(prediction.at("predicted_seconds"), output),
         field::runtime(prediction.at("low_seconds"), output),
         field::runtime(prediction.at("high_seconds"), output), field::text(prediction.at("basis"))});
  }
  return table;
}

}  // namespace skelcast::cli
