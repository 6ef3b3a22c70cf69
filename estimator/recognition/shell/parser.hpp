// Parses POSIX sh and the bash forms that job scripts use.
#pragma once

#include <string_view>

#include "estimator/recognition/shell/syntax.hpp"

namespace skelcast::estimator::shell {

/// Throws SyntaxError, or LimitExceeded past `kMaxTokens` or `kMaxNesting`.
[[nodiscard]] Commands parse(std::string_view source);

}  // namespace skelcast::estimator::shell
