// Follows a script's flow and lists the commands that it may start. Nothing is executed.
//
// Branches and loops are decided where their conditions follow from the text. Elsewhere every way
// is taken once, and the commands on it are marked.
#pragma once

#include <functional>
#include <map>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "recognition/shell/invocation.hpp"
#include "recognition/shell/variables.hpp"

namespace skelcast::recognition::shell {

struct Walk {
  /// In order. Functions, `cd` and assignments are followed, not listed; each change to an exported
  /// variable is listed as `export NAME VALUE`.
  std::vector<Invocation> invocations;
  std::set<std::string, std::less<>> names_read;
  /// All that each variable was given while it was not exported.
  std::map<std::string, Value> unexported;
};

/// `known` holds the variables whose values the job's description gives, `PWD` among them.
/// Throws SyntaxError or LimitExceeded.
[[nodiscard]] Walk walk(std::string_view script, Variables known, bool bare_submission);

}  // namespace skelcast::recognition::shell
