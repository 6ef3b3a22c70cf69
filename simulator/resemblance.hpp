// Says where a replay is not the site that the log came from, so that nobody trusts it further than it goes.
#pragma once

#include <string>
#include <vector>

#include "simulator/metrics.hpp"

namespace skelcast::simulator {

/// `stock` is the workload under `easy`. Empty when its waits are within a factor of two of the logged ones,
/// or within five minutes.
[[nodiscard]] std::vector<std::string> resemblance_warnings(const Workload& workload, const Metrics& logged,
                                                            const Metrics& stock);

}  // namespace skelcast::simulator
