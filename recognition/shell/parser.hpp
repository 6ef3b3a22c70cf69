// Parses POSIX sh and the bash forms that job scripts use.
#pragma once

#include <string_view>

#include "recognition/shell/syntax.hpp"

namespace skelcast::recognition::shell {

/// Throws SyntaxError, or LimitExceeded past `kMaxTokens` or `kMaxNesting`.
[[nodiscard]] Commands parse(std::string_view source);

}  // namespace skelcast::recognition::shell
