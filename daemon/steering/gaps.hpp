// Finds, in Slurm's own plan, the jobs that are blocked and the room that stands idle for them.
#pragma once

#include <optional>
#include <vector>

#include "daemon/steering/plan.hpp"
#include "scheduling/promotion.hpp"

namespace skelcast::daemon {

/// The first job of each partition that is ready to run and not promoted, if backfill has planned it.
[[nodiscard]] std::vector<const PlannedJob*> blocked_jobs(const std::vector<PlannedJob>& queue);

/// When the running jobs on the blocked job's nodes should have ended, and at the latest its planned start.
/// Nothing when only promoted jobs, on the nodes `lent`, still stand in its way.
[[nodiscard]] std::optional<core::Instant> expected_start(const NodeSet& planned, core::Instant planned_start,
                                                          const NodeSet& lent, const NodeMap& nodes,
                                                          const TrackedJobs& jobs);

/// What is free on these nodes until `until`. Reservations that are not guards limit it further.
[[nodiscard]] scheduling::Gap gap_on(const NodeSet& room, core::Instant until, const NodeMap& nodes);

/// Nothing for a job that has no prediction on the class, or does not fit it.
[[nodiscard]] std::optional<scheduling::PromotionCandidate> candidate_on(const MappedClass& node_class,
                                                                         const NodeSet& room,
                                                                         const PlannedJob& job,
                                                                         const NodeMap& nodes);

}  // namespace skelcast::daemon
