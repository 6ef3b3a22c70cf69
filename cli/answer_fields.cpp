#include "cli/answer_fields.hpp"

#include <fmt/core.h>

#include "core/time.hpp"

namespace skelcast::cli::field {

std::string text(const nlohmann::json& value) {
  if (value.is_null()) return "";
  if (value.is_boolean()) return value.get<bool>() ? "yes" : "no";
  return value.is_string() ? value.get<std::string>() : value.dump();
}

std::string duration(const nlohmann::json& seconds) {
  return seconds.is_null() ? "" : core::format_duration(core::Seconds{seconds.get<double>()});
}

std::string runtime(const nlohmann::json& seconds, const Output& output) {
  constexpr double kRoundsToAMinute = 59.95;
  if (seconds.is_null() || !output.for_people() || seconds.get<double>() >= kRoundsToAMinute) {
    return duration(seconds);
  }
  return fmt::format("00:00:{:04.1f}", seconds.get<double>());
}

std::string instant(const nlohmann::json& unix_time) {
  if (unix_time.is_null()) return "";
  return core::format_instant(core::Instant{std::chrono::seconds{unix_time.get<std::int64_t>()}});
}

std::string percent(const nlohmann::json& share) {
  // Errors are counted up to tenfold.
  constexpr double kLargestShare = 10;
  if (share.is_null()) return "";
  return share.get<double>() >= kLargestShare ? ">=1000%" : fmt::format("{:.1f}%", 100 * share.get<double>());
}

std::string size(const nlohmann::json& bytes) {
  constexpr double kStep = 1024;
  constexpr std::string_view kUnits = "KMGT";
  double count = bytes.get<double>() / kStep;
  std::size_t unit = 0;
  for (; count >= kStep && unit + 1 < kUnits.size(); ++unit) count /= kStep;
  return fmt::format("{:.1f}{}", count, kUnits[unit]);
}

void print_facts(const Facts& facts, const Output& output) {
  Table table{.header = {"Name", "Value"}};
  for (const auto& [name, value] : facts) {
    if (!value.empty()) table.rows.push_back({output.for_people() ? name + ":" : name, value});
  }
  Output bare = output;
  bare.no_header = output.no_header || output.for_people();
  bare.print(table);
}

void print_outcome(const nlohmann::json& document, const std::string& sentence, const Output& output) {
  if (output.json) {
    print_json(document);
  } else {
    fmt::print("{}\n", printable(sentence));
  }
}

}  // namespace skelcast::cli::field
