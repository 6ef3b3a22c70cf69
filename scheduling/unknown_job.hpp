// What is taken of a job of which nothing is known: as in job logs, it may use any part of its limit.
#pragma once

#include "core/time.hpp"

namespace skelcast::scheduling {

inline constexpr double kUsualShareOfLimit = 0.3;
inline constexpr double kSigmaOfUnknown = 2;
/// For a job without a limit either.
inline constexpr core::Seconds kUnknownRuntime = std::chrono::hours{1};

}  // namespace skelcast::scheduling
