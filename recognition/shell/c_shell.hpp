// Rewrites a csh script line by line as sh, closely enough to follow its variables and launch lines.
#pragma once

#include <string>
#include <string_view>

namespace skelcast::recognition::shell {

/// Conditions become tests that only the running job can answer. `switch` and `goto` are not followed.
[[nodiscard]] std::string from_c_shell(std::string_view script);

}  // namespace skelcast::recognition::shell
