// Writes the moves of a job's levers into its record, each with the value that it replaced.
#pragma once

#include "daemon/steering/plan.hpp"

namespace skelcast::daemon {

/// Journals where Slurm's record differs from the journal's last word. That catches the plugins' changes
/// as well as the daemon's. `plan` gives the reasons, and is null for a job that has started.
void journal_applied(TrackedJob& job, const PlannedJob* plan, const NodeMap& nodes);

/// In shadow mode: journals what would have changed. `plan` is null for what job_submit would have done.
void journal_intended(TrackedJob& job, const slurm::Levers& levers, const PlannedJob* plan,
                      const NodeMap& nodes);

}  // namespace skelcast::daemon
