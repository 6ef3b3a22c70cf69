// Fields of the daemon's answers as people read them. A null field is an empty cell.
#pragma once

#include <nlohmann/json.hpp>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "cli/output.hpp"

namespace skelcast::cli::field {

/// A string, a whole number, or yes or no.
[[nodiscard]] std::string text(const nlohmann::json& value);
[[nodiscard]] std::string duration(const nlohmann::json& seconds);
/// Like duration() in parsable output. For people, times under a minute keep their tenths.
[[nodiscard]] std::string runtime(const nlohmann::json& seconds, const Output& output);
[[nodiscard]] std::string instant(const nlohmann::json& unix_time);
[[nodiscard]] std::string percent(const nlohmann::json& share);
/// As sacct prints memory, such as 1.5M.
[[nodiscard]] std::string size(const nlohmann::json& bytes);

/// An option that was left out is sent as null.
template <class Value>
[[nodiscard]] nlohmann::json argument(const std::optional<Value>& option) {
  return option ? nlohmann::json(*option) : nlohmann::json();
}

using Facts = std::vector<std::pair<std::string, std::string>>;

/// One labelled line for each fact that has a value; a table of two columns when parsable.
void print_facts(const Facts& facts, const Output& output);

/// The document with --json, and otherwise the sentence.
void print_outcome(const nlohmann::json& document, const std::string& sentence, const Output& output);

}  // namespace skelcast::cli::field
