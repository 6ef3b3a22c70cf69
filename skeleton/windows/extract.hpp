// Makes the window of one slice.
#pragma once

#include <span>

#include "skeleton/windows/catalogue.hpp"

namespace skelcast::skeleton::windows {

/// Each rank gets its computation within `span` and its part in each of `meetings`, in its own order, with
/// times and sizes multiplied by `scale`. The window is closed; its weight and stratum are left to the
/// caller.
[[nodiscard]] Window extract_window(const matching::Run& run, matching::Span span,
                                    std::span<const std::uint32_t> meetings, double scale,
                                    Catalogue& catalogue);

}  // namespace skelcast::skeleton::windows
