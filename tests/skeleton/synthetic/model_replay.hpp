// Replays a skeleton on the model machine, which isolates the error of sampling from that of real replays.
#pragma once

#include "skeleton/skeleton.hpp"
#include "tests/skeleton/synthetic/launch.hpp"

namespace skelcast::synthetic {

/// The prediction for `target` of a skeleton that was traced on the default machine, over the true time of
/// `program` there, less one.
[[nodiscard]] double prediction_error(const skeleton::Skeleton& skeleton,
                                      const std::function<void(Launch&)>& program, const Machine& target);

inline constexpr Machine kSlowCpu{.cpu_slowdown = 2.5};
inline constexpr Machine kSlowLink{.latency = std::chrono::microseconds(50), .link_bytes_a_second = 37.5e6};
inline constexpr Machine kSlowDisk{.disk_bytes_a_second = 5e6};

}  // namespace skelcast::synthetic
