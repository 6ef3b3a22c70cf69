// Decides whether a skeleton is safe to interpret: every index in range, every size within the limits,
// every message and collective matched, and no deadlock even if every send and collective synchronises.
#pragma once

#include <optional>
#include <string>

#include "skeleton/skeleton.hpp"

namespace skelcast::skeleton {

/// Returns the first fault, naming its window and rank, or nothing when the skeleton is valid.
[[nodiscard]] std::optional<std::string> find_fault(const Skeleton& skeleton);

}  // namespace skelcast::skeleton
