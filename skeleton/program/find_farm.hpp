// Tells a task farm from its calls. Its traffic alone would not do: a master with two workers looks like a
// chain.
#pragma once

#include <optional>

#include "skeleton/matching/run.hpp"

namespace skelcast::skeleton::program {

/// Nothing unless one rank is at an end of nearly every message, sends to whoever it has just heard from, and
/// spends far less on a task than its workers do.
[[nodiscard]] std::optional<Farm> find_farm(const matching::Run& run);

}  // namespace skelcast::skeleton::program
