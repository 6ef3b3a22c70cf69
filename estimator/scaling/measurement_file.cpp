#include "estimator/scaling/measurement_file.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <boost/algorithm/string/predicate.hpp>
#include <charconv>
#include <cmath>
#include <stdexcept>

#include "estimator/scaling/text_lines.hpp"

namespace skelcast::estimator::scaling {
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
  if (first == last || (dash != std::string_view::npos && dash > first)) return std::nullopt;
  const auto days = dash == std::string_view::npos ? 0.0 : decimal_number(word.substr(0, dash));
  const auto hours = decimal_number(word.substr(0, first).substr(dash + 1));
  const auto minutes = decimal_number(word.substr(0, last).substr(first + 1));
  const auto seconds = decimal_number(word.substr(last + 1));
  if (!days || !hours || !minutes || !seconds) return std::nullopt;
  return ((*days * 24 + *hours) * 60 + *minutes) * 60 + *seconds;
}

std::vector<TextLine> lines_with_content(std::string_view text) {
  std::vector<TextLine> lines;
  for (std::size_t number = 1; !text.empty(); ++number) {
    const std::string_view line = text.substr(0, text.find_first_of("\r\n"));
    text.remove_prefix(line.size());
    text.remove_prefix(text.starts_with("\r\n") ? 2 : std::min<std::size_t>(text.size(), 1));
    const std::size_t first = line.find_first_not_of(" \t,;\"\x1a");
    if (first != std::string_view::npos) lines.push_back({number, line});
  }
  return lines;
}

bool declares_a_parameter(const TextLine& line) {
  const std::string_view text = line.text.substr(line.text.find_first_not_of(" \t"));
  return boost::istarts_with(text, "PARAMETER ") || boost::istarts_with(text, "PARAMETER\t");
}

bool lists_points(const TextLine& line) {
  return boost::istarts_with(line.text.substr(line.text.find_first_not_of(" \t")), "POINTS");
}

}  // namespace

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
  return word.find(':') == std::string_view::npos ? decimal_number(word) : duration_seconds(word);
}

MeasurementFile read_measurements(std::string_view text, const Selection& selection) {
  constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";
  if (text.size() > kMaxMeasurementFileBytes)
    throw std::runtime_error("it is larger than the limit of 16 MiB");
  if (text.find('\0') != std::string_view::npos)
    throw std::runtime_error("it is binary or UTF-16; save it as UTF-8 text");
  if (text.starts_with(kByteOrderMark)) text.remove_prefix(kByteOrderMark.size());
  const std::vector<TextLine> lines = lines_with_content(text);
  if (lines.empty()) throw std::runtime_error("it is empty");
  if (lines.front().text.starts_with('{'))
    throw std::runtime_error("it is JSON; give Extra-P's text format or CSV");

  const auto declaration = std::ranges::find_if(lines, declares_a_parameter);
  if (declaration == lines.end() || std::ranges::none_of(lines, lists_points))
    return read_csv(lines, selection);
  return read_extra_p({declaration, lines.end()}, selection);
}

}  // namespace skelcast::estimator::scaling
