#include "recognition/shell/text_operators.hpp"

#include <fnmatch.h>

#include <algorithm>
#include <boost/algorithm/string/case_conv.hpp>
#include <boost/algorithm/string/replace.hpp>
#include <utility>

#include "recognition/shell/value.hpp"

namespace skelcast::recognition::shell {
namespace {

std::optional<std::string> without_affix(const std::string& text, std::string_view operation) {
  const bool from_front = operation.front() == '#';
  const bool longest = operation.size() > 1 && operation[1] == operation[0];
  const std::string pattern(operation.substr(longest ? 2 : 1));
  for (std::size_t step = 0; step <= text.size(); ++step) {
    const std::size_t length = longest ? text.size() - step : step;
    const std::size_t cut = from_front ? length : text.size() - length;
    const auto matched = matches_pattern(from_front ? text.substr(0, cut) : text.substr(cut), pattern);
    if (!matched) return std::nullopt;
    if (*matched) return from_front ? text.substr(cut) : text.substr(0, cut);
  }
  return text;
}

std::optional<std::string> with_replacement(const std::string& text, std::string_view operation) {
  const bool everywhere = operation.starts_with("//");
  operation.remove_prefix(everywhere ? 2 : 1);
  const std::size_t slash = std::min(operation.find('/'), operation.size());
  const std::string old_text(operation.substr(0, slash));
  const std::string new_text(operation.substr(std::min(slash + 1, operation.size())));
  if (old_text.empty() || old_text.find_first_of("*?[#%") != std::string::npos) return std::nullopt;
  return everywhere ? boost::replace_all_copy(text, old_text, new_text)
                    : boost::replace_first_copy(text, old_text, new_text);
}

std::optional<std::string> sliced(const std::string& text, std::string_view bounds) {
  const std::size_t colon = bounds.find(':');
  const auto offset = as_integer(bounds.substr(0, colon));
  const auto length =
      colon == std::string_view::npos ? std::ssize(text) : as_integer(bounds.substr(colon + 1));
  if (!offset || !length || *offset < 0 || *length < 0) return std::nullopt;
  return text.substr(std::min(static_cast<std::size_t>(*offset), text.size()),
                     static_cast<std::size_t>(*length));
}

}  // namespace

std::optional<bool> matches_pattern(const std::string& text, const std::string& pattern) {
  constexpr int kMostStars = 2;
  if (std::max(text.size(), pattern.size()) > kLongestEditedText ||
      std::ranges::count(pattern, '*') > kMostStars || pattern.find('(') != std::string::npos) {
    return std::nullopt;
  }
  return fnmatch(pattern.c_str(), text.c_str(), 0) == 0;
}

std::optional<std::string> edited(const std::string& text, std::string_view operation) {
  if (std::max(text.size(), operation.size()) > kLongestEditedText) return std::nullopt;
  if (operation == "^^") return boost::to_upper_copy(text);
  if (operation == ",,") return boost::to_lower_copy(text);
  if (operation.starts_with('#') || operation.starts_with('%')) return without_affix(text, operation);
  if (operation.starts_with('/')) return with_replacement(text, operation);
  if (operation.starts_with(':')) return sliced(text, operation.substr(1));
  return std::nullopt;
}

}  // namespace skelcast::recognition::shell
