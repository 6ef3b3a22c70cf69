#include "core/hostlist.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <cstdint>
#include <map>
#include <set>
#include <stdexcept>
#include <utility>

namespace skelcast::core {
namespace {

constexpr std::size_t kMaxIndexDigits = 9;

/// The number at the end of a name. It keeps its width, since n7 and n07 are different nodes.
struct HostIndex {
  std::size_t width = 0;
  std::uint32_t value = 0;

  bool operator<(const HostIndex& other) const {
    return std::pair{width, value} < std::pair{other.width, other.value};
  }
};

std::string padded(std::uint32_t value, std::size_t width) { return fmt::format("{:0{}}", value, width); }

HostIndex parse_host_index(std::string_view digits) {
  HostIndex index{digits.size()};
  const auto [end, error] = std::from_chars(digits.data(), digits.data() + digits.size(), index.value);
  if (error != std::errc{} || end != digits.data() + digits.size() || digits.size() > kMaxIndexDigits) {
    throw std::invalid_argument(fmt::format("'{}' is not a node number", digits));
  }
  return index;
}

std::string fold_into_ranges(const std::set<HostIndex>& indices) {
  std::vector<std::string> ranges;
  for (auto next = indices.begin(); next != indices.end();) {
    const HostIndex first = *next++;
    std::uint32_t last = first.value;
    while (next != indices.end() && padded(last + 1, first.width) == padded(next->value, next->width)) {
      last = (next++)->value;
    }
    ranges.push_back(padded(first.value, first.width));
    if (last != first.value) ranges.back() += "-" + padded(last, first.width);
  }
  return indices.size() == 1 ? ranges.front() : fmt::format("[{}]", fmt::join(ranges, ","));
}

/// Splits at commas and blanks, but not inside brackets.
std::vector<std::string_view> split_host_patterns(std::string_view text) {
  std::vector<std::string_view> patterns;
  std::size_t start = 0;
  bool in_brackets = false;
  for (std::size_t at = 0; at <= text.size(); ++at) {
    if (at == text.size() || (!in_brackets && (text[at] == ',' || text[at] == ' '))) {
      if (at > start) patterns.push_back(text.substr(start, at - start));
      start = at + 1;
    } else if (text[at] == '[' || text[at] == ']') {
      in_brackets = text[at] == '[';
    }
  }
  return patterns;
}

void refuse_past_name_limit(std::size_t count) {
  if (count <= kMaxHostlistNames) return;
  throw std::invalid_argument(fmt::format("a hostlist may name at most {} nodes", kMaxHostlistNames));
}

std::vector<std::string> expand_ranges(std::string_view ranges) {
  std::vector<std::string> numbers;
  for (const std::string_view range : split_host_patterns(ranges)) {
    const std::size_t dash = range.find('-');
    const HostIndex first = parse_host_index(range.substr(0, dash));
    const HostIndex last = dash == std::string_view::npos ? first : parse_host_index(range.substr(dash + 1));
    if (last.value < first.value)
      throw std::invalid_argument(fmt::format("the range {} runs backwards", range));
    refuse_past_name_limit(numbers.size() + last.value - first.value + 1);
    for (auto value = first.value; value <= last.value; ++value)
      numbers.push_back(padded(value, first.width));
  }
  return numbers;
}

std::vector<std::string> expand_pattern(std::string_view pattern) {
  std::vector<std::string> names{""};
  for (std::size_t open = 0; (open = pattern.find('[')) != std::string_view::npos;) {
    const std::size_t close = pattern.find(']', open);
    if (close == std::string_view::npos) throw std::invalid_argument("a hostlist has '[' without ']'");
    const auto numbers = expand_ranges(pattern.substr(open + 1, close - open - 1));
    refuse_past_name_limit(names.size() * numbers.size());
    std::vector<std::string> longer;
    for (const std::string& stem : names) {
      for (const std::string& number : numbers) {
        longer.push_back(fmt::format("{}{}{}", stem, pattern.substr(0, open), number));
      }
    }
    names = std::move(longer);
    pattern.remove_prefix(close + 1);
  }
  for (std::string& name : names) name += pattern;
  return names;
}

}  // namespace

std::string compress_hostlist(const std::vector<std::string>& names) {
  std::set<std::string> patterns;
  std::map<std::string, std::set<HostIndex>> indices_by_stem;
  for (const std::string& name : names) {
    const std::size_t stem_length = name.find_last_not_of("0123456789") + 1;
    const std::string_view digits = std::string_view{name}.substr(stem_length);
    if (digits.empty() || digits.size() > kMaxIndexDigits) {
      patterns.insert(name);
    } else {
      indices_by_stem[name.substr(0, stem_length)].insert(parse_host_index(digits));
    }
  }
  for (const auto& [stem, indices] : indices_by_stem) patterns.insert(stem + fold_into_ranges(indices));
  return fmt::format("{}", fmt::join(patterns, ","));
}

std::vector<std::string> expand_hostlist(std::string_view hostlist) {
  std::vector<std::string> names;
  for (const std::string_view pattern : split_host_patterns(hostlist)) {
    std::ranges::move(expand_pattern(pattern), std::back_inserter(names));
    refuse_past_name_limit(names.size());
  }
  return names;
}

std::vector<std::string> names_in(std::string_view hostlist) {
  try {
    return expand_hostlist(hostlist);
  } catch (const std::invalid_argument&) {
    return {};
  }
}

std::vector<std::string> comma_separated(std::string_view list) {
  std::vector<std::string> items;
  while (!list.empty()) {
    items.emplace_back(list.substr(0, list.find(',')));
    list.remove_prefix(std::min(items.back().size() + 1, list.size()));
  }
  return items;
}

}  // namespace skelcast::core
