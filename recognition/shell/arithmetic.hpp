// The integer arithmetic of `$(( ))`.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

namespace skelcast::recognition::shell {

/// Evaluates numbers, brackets, `+ - * / % **`, comparisons, `&&` and `||`.
/// Nothing for any other syntax, for overflow and for division by zero.
[[nodiscard]] std::optional<std::int64_t> calculate(std::string_view expression);

}  // namespace skelcast::recognition::shell
