#include "scheduling/constraint.hpp"

#include <algorithm>

namespace skelcast::scheduling {
namespace {

constexpr int kMaxConstraintDepth = 8;

/// Consumes one list of terms from the front of `rest`, up to a closing parenthesis or the end.
std::optional<bool> evaluate_terms(std::span<const std::string> features, std::string_view& rest, int depth) {
  std::optional<char> joiner;
  bool result = false;
  while (depth <= kMaxConstraintDepth) {
    std::optional<bool> term;
    if (rest.starts_with('(')) {
      rest.remove_prefix(1);
      term = evaluate_terms(features, rest, depth + 1);
      if (!term || !rest.starts_with(')')) return std::nullopt;
      rest.remove_prefix(1);
    } else {
      const std::string_view name = rest.substr(0, rest.find_first_of("&,|()[]*!"));
      if (name.empty()) return std::nullopt;
      rest.remove_prefix(name.size());
      term = std::ranges::find(features, name) != features.end();
    }
    result = joiner == '&' ? result && *term : result || *term;

    if (rest.empty() || rest.starts_with(')')) return result;
    const char next = rest.front() == ',' ? '&' : rest.front();
    if ((next != '&' && next != '|') || joiner.value_or(next) != next) return std::nullopt;
    joiner = next;
    rest.remove_prefix(1);
  }
  return std::nullopt;
}

}  // namespace

std::optional<bool> satisfies(std::span<const std::string> features, std::string_view constraint) {
  if (constraint.empty()) return true;
  const std::optional<bool> result = evaluate_terms(features, constraint, 0);
  return constraint.empty() ? result : std::nullopt;
}

}  // namespace skelcast::scheduling
