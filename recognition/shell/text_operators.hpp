// The operators of `${name...}` that edit text, and the patterns that they and `case` match.
#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>

namespace skelcast::recognition::shell {

/// Longer text is left unknown, because trimming by a pattern is quadratic.
inline constexpr std::size_t kLongestEditedText = 256;

/// Whether the whole of `text` matches a pattern with `*`, `?` and `[...]`. Nothing past the limits.
[[nodiscard]] std::optional<bool> matches_pattern(const std::string& text, const std::string& pattern);

/// Applies an operator such as `%.in`, `##*/`, `/a/b`, `^^` or `:2:3`. Nothing for any other.
[[nodiscard]] std::optional<std::string> edited(const std::string& text, std::string_view operation);

}  // namespace skelcast::recognition::shell
