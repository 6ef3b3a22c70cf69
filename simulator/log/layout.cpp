#include "simulator/log/layout.hpp"

#include <algorithm>
#include <cctype>

#include "core/fields.hpp"
#include "simulator/log/fields.hpp"

namespace skelcast::simulator::log {
namespace {

std::vector<std::size_t> starts_of_dashes(std::string_view rule) {
  std::vector<std::size_t> starts;
  if (rule.find_first_not_of("- ") != std::string_view::npos) return starts;
  for (std::size_t at = rule.find('-'); at != std::string_view::npos;
       at = rule.find('-', rule.find(' ', at))) {
    starts.push_back(at);
  }
  return starts;
}

/// What `sacct --delimiter` put after the first title.
std::string first_punctuation(std::string_view header) {
  const auto is_mark = [](unsigned char byte) {
    return std::ispunct(byte) != 0 && byte != '"' && byte != '_';
  };
  const auto* const first = std::ranges::find_if(header, is_mark);
  return {first, std::find_if_not(first, header.end(), is_mark)};
}

bool continues_list(const std::string& list, const std::string& piece) {
  constexpr std::size_t kLongestList = 1U << 16U;
  if (list.size() > kLongestList) return false;
  const std::size_t bracket = list.find_last_of("[]");
  if (bracket != std::string::npos && list[bracket] == '[') return true;
  const std::size_t equals = piece.find('=');
  if (equals == std::string::npos || list.find('=') == std::string::npos) return false;
  // A key that comes again begins the next column, as where ReqTRES follows AllocTRES.
  return ("," + list).find("," + piece.substr(0, equals + 1)) == std::string::npos;
}

}  // namespace

Row Layout::split(std::string_view line) const {
  Row fields;
  if (!starts.empty()) {
    for (std::size_t index = 0; index < starts.size(); ++index) {
      const std::size_t end = index + 1 < starts.size() ? starts[index + 1] : line.size();
      fields.emplace_back(line.substr(0, end).substr(std::min(starts[index], line.size())));
    }
  } else if (quoted) {
    fields = core::split_fields(line, separator.front()).values;
  } else {
    for (std::size_t end = line.find(separator); end != std::string_view::npos; end = line.find(separator)) {
      fields.emplace_back(line.substr(0, end));
      line.remove_prefix(end + separator.size());
    }
    fields.emplace_back(line);
  }
  for (std::string& field : fields) field = std::string(trim(field));
  return fields;
}

std::vector<Layout> possible_layouts(std::string_view header, std::string_view line_below) {
  constexpr std::string_view kUsualSeparators = "|,;\t";
  std::vector<Layout> layouts;
  if (auto starts = starts_of_dashes(line_below); starts.size() > 1)
    layouts.push_back({.starts = std::move(starts)});
  const std::string chosen = first_punctuation(header);
  if (chosen.size() > 1 || chosen.find_first_not_of(kUsualSeparators) == 0)
    layouts.push_back({.separator = chosen});
  for (const char separator : kUsualSeparators) {
    layouts.push_back(
        {.separator = std::string(1, separator), .quoted = separator != '|' || header.starts_with('"')});
  }
  return layouts;
}

Row with_lists_rejoined(const Row& pieces) {
  Row fields;
  for (const std::string& piece : pieces) {
    if (!fields.empty() && continues_list(fields.back(), piece)) {
      fields.back().append(",").append(piece);
    } else {
      fields.push_back(piece);
    }
  }
  return fields;
}

}  // namespace skelcast::simulator::log
