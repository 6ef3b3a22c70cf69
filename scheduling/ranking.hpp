// Gives each waiting job its site factor, on the scale of the site's own waits, and lets none wait for ever.
#pragma once

#include "scheduling/plan.hpp"

namespace skelcast::scheduling {

/// Sets the decisions' factors, and the plan's record of the longest wait. Placement must have been decided.
void rank_queue(const NodeMap& cluster, const Jobs& jobs, const Policy& policy, core::Instant now,
                Plan& plan);

}  // namespace skelcast::scheduling
