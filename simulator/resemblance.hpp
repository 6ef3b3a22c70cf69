// Says where a replay is not the site that the log came from, so that nobody trusts it further than it goes.
#pragma once

#include <string>
#include <vector>

#include "simulator/metrics.hpp"

namespace skelcast::simulator {

/// Two waits are, within a factor of two or five minutes.
[[nodiscard]] bool are_alike(core::Seconds one, core::Seconds other);

/// `stock` is the workload under `easy`. Empty when its waits are like the logged ones.
[[nodiscard]] std::vector<std::string> resemblance_warnings(const Workload& workload, const Metrics& logged,
                                                            const Metrics& stock);

}  // namespace skelcast::simulator
