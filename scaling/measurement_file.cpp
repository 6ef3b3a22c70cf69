#include "scaling/measurement_file.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <boost/algorithm/string/predicate.hpp>
#include <charconv>
#include <cmath>
#include <stdexcept>

#include "core/fields.hpp"
#include "scaling/text_lines.hpp"

namespace skelcast::scaling {
namespace {

std::optional<double> decimal_number(std::string_view word) {
  if (word.starts_with('+')) word.remove_prefix(1);
  double number = 0;
  const auto [end, error] = std::from_chars(word.begin(), word.end(), number);
  if (error != std::errc{} || end != word.end()) return std::nullopt;
  return number;
}

std::optional<double> duration_seconds(std::string_view word) {
  const std::size_t dash = word.find('-');
  const std::size_t first = word.find(':');
  const std::size_t last = word.rfind(':');
  if (dash != std::string_view::npos && (dash > first || first == last)) return std::nullopt;
  const auto days = dash == std::string_view::npos ? 0.0 : decimal_number(word.substr(0, dash));
  const auto hours = first == last ? 0.0 : decimal_number(word.substr(0, first).substr(dash + 1));
  const auto minutes = decimal_number(word.substr(0, last).substr(first == last ? 0 : first + 1));
  const auto seconds = decimal_number(word.substr(last + 1));
  if (!days || !hours || !minutes || !seconds) return std::nullopt;
  return ((*days * 24 + *hours) * 60 + *minutes) * 60 + *seconds;
}

/// As the shell's `time` prints it: `1m30.5s`, or with hours in front.
std::optional<double> shell_seconds(std::string_view word) {
  const std::size_t after_hours = word.find('h') + 1;
  const std::size_t minutes_end = word.find('m', after_hours);
  if (minutes_end == std::string_view::npos) return std::nullopt;
  const auto hours = after_hours == 0 ? 0.0 : decimal_number(word.substr(0, after_hours - 1));
  const auto minutes = decimal_number(word.substr(0, minutes_end).substr(after_hours));
  const auto seconds = decimal_number(word.substr(0, word.size() - 1).substr(minutes_end + 1));
  if (!hours || !minutes || !seconds) return std::nullopt;
  return (*hours * 60 + *minutes) * 60 + *seconds;
}

/// Removes the line and its end from `text`.
std::string_view take_line(std::string_view& text) {
  // Files that were joined have a byte order mark each.
  if (text.starts_with(core::kByteOrderMark)) text.remove_prefix(core::kByteOrderMark.size());
  const std::string_view line = text.substr(0, text.find_first_of("\r\n"));
  text.remove_prefix(line.size());
  text.remove_prefix(text.starts_with("\r\n") ? 2 : std::min<std::size_t>(text.size(), 1));
  return line;
}

/// Given a table's separator, a line runs on to the end of a quoted cell.
std::vector<TextLine> lines_with_content(std::string_view text, std::optional<char> separator) {
  constexpr std::size_t kMaxLinesInRow = 50;
  std::vector<TextLine> lines;
  for (std::size_t number = 1; !text.empty(); ++number) {
    TextLine line{number, take_line(text)};
    if (line.text.find_first_not_of(" \t,;\"\x1a") == std::string_view::npos) continue;
    // A rule, or a row of units that has none.
    if (line.text.find_first_not_of(" \t,;|+:-=[]()") == std::string_view::npos) continue;
    while (separator && !line.is_comment() && core::split_fields(line.text, *separator).quote_is_open) {
      if (text.empty() || ++number - line.number == kMaxLinesInRow)
        line.fail("a quote is never closed; close or double it");
      line.text = {line.text.begin(), take_line(text).end()};
    }
    lines.push_back(line);
  }
  return lines;
}

bool declares_a_parameter(const TextLine& line) {
  const std::string_view text = line.text.substr(line.text.find_first_not_of(" \t"));
  return boost::istarts_with(text, "PARAMETER ") || boost::istarts_with(text, "PARAMETER\t");
}

/// A title such as "Parameter study" is told from the declarations by its letter case.
std::span<const TextLine> from_first_declaration(std::span<const TextLine> lines) {
  const auto first = std::ranges::find_if(lines, declares_a_parameter);
  if (first == lines.end()) return {};
  const auto second = std::find_if(first + 1, lines.end(), declares_a_parameter);
  const auto reads_as_title = [](const TextLine& line) { return line.text.starts_with("Parameter"); };
  return {second != lines.end() && reads_as_title(*first) && !reads_as_title(*second) ? second : first,
          lines.end()};
}

bool lists_points(const TextLine& line) {
  return boost::istarts_with(line.text.substr(line.text.find_first_not_of(" \t")), "POINTS");
}

}  // namespace

bool TextLine::is_comment() const { return text[text.find_first_not_of(" \t")] == '#'; }

void TextLine::fail(std::string_view cause) const {
  throw std::runtime_error(fmt::format("line {}: {}", number, cause));
}

double TextLine::number_in(std::string_view word) const {
  const std::optional<double> spelt = spelt_number(word);
  if (word.empty()) fail("a value is missing; fill it in or remove the line");
  if (!spelt)
    fail(fmt::format("'{:.40}' is not a number; write it like 1234.5, with no unit or grouping", word));
  if (!std::isfinite(*spelt))
    fail(fmt::format("'{:.40}' is not a finite number; remove that measurement", word));
  return *spelt;
}

std::optional<double> spelt_number(std::string_view word) {
  if (word.ends_with('s')) return shell_seconds(word);
  return word.find(':') == std::string_view::npos ? decimal_number(word) : duration_seconds(word);
}

MeasurementFile read_measurements(std::string_view text, const Selection& selection) {
  if (text.size() > kMaxMeasurementFileBytes)
    throw std::runtime_error("it is larger than the limit of 16 MiB");
  if (text.find('\0') != std::string_view::npos)
    throw std::runtime_error("it is binary or UTF-16; save it as UTF-8 text");
  const std::vector<TextLine> lines = lines_with_content(text, std::nullopt);
  if (lines.empty()) throw std::runtime_error("it is empty");
  if (lines.front().text.starts_with('{'))
    throw std::runtime_error("it is JSON; give Extra-P's text format or CSV");

  const std::span<const TextLine> declared = from_first_declaration(lines);
  if (!declared.empty() && std::ranges::any_of(lines, lists_points)) return read_extra_p(declared, selection);
  const char separator = separator_of(lines);
  return read_csv(lines_with_content(text, separator), separator, selection);
}

}  // namespace skelcast::scaling
