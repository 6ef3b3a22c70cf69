// Extra-P's text format: PARAMETER and POINTS lines, then for each REGION and METRIC one DATA line a point.
#include <fmt/format.h>

#include <algorithm>
#include <boost/algorithm/string/case_conv.hpp>
#include <boost/algorithm/string/predicate.hpp>
#include <boost/tokenizer.hpp>
#include <map>
#include <set>
#include <stdexcept>

#include "scaling/text_lines.hpp"

namespace skelcast::scaling {
namespace {

struct SeriesName {
  std::string region;
  std::string metric;

  auto operator<=>(const SeriesName&) const = default;
};

struct ExtraPFile {
  std::vector<std::string> parameters;
  std::vector<double> coordinates;
  /// For each series, the repeats at each point.
  std::map<SeriesName, std::vector<std::vector<double>>> series;
};

std::vector<std::string> words_of(std::string_view text, const char* separators) {
  const boost::tokenizer<boost::char_separator<char>, std::string_view::iterator> words(
      text, boost::char_separator<char>(separators));
  return {words.begin(), words.end()};
}

ExtraPFile parse_extra_p(std::span<const TextLine> lines) {
  ExtraPFile file;
  SeriesName current;
  for (const TextLine& line : lines) {
    std::vector<std::string> words = words_of(line.text, " \t");
    const std::string keyword = boost::to_upper_copy(words.front());
    words.erase(words.begin());
    const std::string rest = fmt::format("{}", fmt::join(words, " "));
    if (keyword == "PARAMETER") {
      if (!file.coordinates.empty()) line.fail("a PARAMETER must come before the POINTS");
      file.parameters.insert(file.parameters.end(), words.begin(), words.end());
    } else if (keyword == "POINTS") {
      for (const std::string& word : words_of(rest, " ()")) file.coordinates.push_back(line.number_in(word));
      if (file.parameters.empty() || file.coordinates.size() % file.parameters.size() != 0) {
        line.fail(
            fmt::format("each point needs one value for each of the {} parameters", file.parameters.size()));
      }
    } else if (keyword == "REGION" || keyword == "METRIC") {
      (keyword == "REGION" ? current.region : current.metric) = rest;
    } else if (keyword == "DATA") {
      std::vector<double>& repeats = file.series[current].emplace_back();
      for (const std::string& word : words) repeats.push_back(line.number_in(word));
    } else if (!keyword.starts_with('#')) {
      line.fail(fmt::format("'{:.40}' is none of PARAMETER, POINTS, REGION, METRIC and DATA", keyword));
    }
  }
  return file;
}

SeriesName selected_series(const ExtraPFile& file, const Selection& selection) {
  constexpr std::size_t kNamesShown = 12;
  if (file.series.empty()) throw std::runtime_error("it has no DATA lines");
  std::vector<SeriesName> matching;
  std::vector<std::string> shown;
  for (const auto& [name, data] : file.series) {
    if ((selection.region.empty() || boost::iequals(selection.region, name.region)) &&
        (selection.metric.empty() || boost::iequals(selection.metric, name.metric))) {
      matching.push_back(name);
    }
    if (shown.size() < kNamesShown) shown.push_back(fmt::format("{:.60} ({:.30})", name.region, name.metric));
  }
  if (matching.size() == 1) return matching.front();
  throw std::runtime_error(
      fmt::format("{} of its series match; choose one with --region and --metric from: {}{}", matching.size(),
                  fmt::join(shown, ", "), file.series.size() > kNamesShown ? ", ..." : ""));
}

}  // namespace

MeasurementFile read_extra_p(std::span<const TextLine> lines, const Selection& selection) {
  constexpr std::size_t kMostDeclaredParameters = 16;
  const ExtraPFile file = parse_extra_p(lines);
  const SeriesName name = selected_series(file, selection);
  const std::vector<std::vector<double>>& data = file.series.at(name);
  const std::size_t width = file.parameters.size();
  if (width == 0 || width > kMostDeclaredParameters ||
      std::set(file.parameters.begin(), file.parameters.end()).size() != width) {
    throw std::runtime_error(
        fmt::format("it needs 1 to {} parameters with distinct names", kMostDeclaredParameters));
  }
  if (data.size() * width != file.coordinates.size()) {
    throw std::runtime_error(
        fmt::format("it has {} points but {} DATA lines for region '{:.60}'; give one for each",
                    file.coordinates.size() / width, data.size(), name.region));
  }

  MeasurementFile result{{file.parameters, {}}, name.metric, {}};
  for (std::size_t point = 0; point < data.size(); ++point) {
    const auto at = std::span(file.coordinates).subspan(point * width, width);
    for (const double value : data[point])
      result.measurements.runs.push_back({{at.begin(), at.end()}, value, {}});
  }
  return result;
}

}  // namespace skelcast::scaling
