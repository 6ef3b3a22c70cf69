// Turns one meeting of the trace into an operation for each of its members.
#pragma once

#include <vector>

#include "skeleton/windows/catalogue.hpp"

namespace skelcast::skeleton::windows {

/// The operations are in the order of the members, agree with each other, and have their sizes multiplied by
/// `scale`. They have no requests or tags yet. Empty for a meeting that leaves nothing to replay.
[[nodiscard]] std::vector<Operation> translate(const matching::Run& run, const matching::Meeting& meeting,
                                               double scale, Catalogue& catalogue);

}  // namespace skelcast::skeleton::windows
