// A skeleton for people and scripts, as `skelcast show` and `skelcast cache show` print it.
// Names from the traced job stay text: control characters are replaced, and markup is escaped.
#pragma once

#include <cstddef>
#include <string>

#include "skeleton/skeleton.hpp"

namespace skelcast::skeleton {

/// Summary, pattern, calls, and at most `program_lines` lines of the folded program.
[[nodiscard]] std::string describe_as_text(const Skeleton& skeleton, std::size_t program_lines = 200);

/// One JSON object, with `ranks`, `traced_seconds`, `calls` and `warnings` among its fields.
[[nodiscard]] std::string describe_as_json(const Skeleton& skeleton);

/// A page without scripts or outside resources: timeline, communication matrix and folded program.
[[nodiscard]] std::string describe_as_html(const Skeleton& skeleton);

}  // namespace skelcast::skeleton
