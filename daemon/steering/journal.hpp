// Writes the moves of a job's levers into its record, each with the value that it replaced.
#pragma once

#include "daemon/jobs/tracked_job.hpp"
#include "scheduling/plan.hpp"

namespace skelcast::daemon {

/// Journals where Slurm's record differs from the journal's last word. That catches the plugins' changes as
/// well as the daemon's. `why` gives the reasons.
void journal_applied(TrackedJob& job, const scheduling::Decision& why, const scheduling::NodeMap& nodes);

/// In shadow mode: journals that the job would have its `intended` levers.
void journal_intended(TrackedJob& job, const scheduling::Decision& why, const scheduling::NodeMap& nodes);

/// Also tells the blocked job, which is among `jobs`. Returns whether that is news.
bool journal_overrun(TrackedJob& job, TrackedJobs& jobs, core::Instant now);

/// Call it in every pass: Slurm may forget the blocked job before the promoted one ends.
void note_end_of_blocking(TrackedJob& job, TrackedJobs& jobs);

/// For a job that has ended. If it was promoted, it and the blocked job get the delay that it caused.
void journal_end_of_promotion(TrackedJob& job, TrackedJobs& jobs, core::Instant now);

}  // namespace skelcast::daemon
