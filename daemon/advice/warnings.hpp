// What a job's owner should hear in time to act on it.
#pragma once

#include "daemon/context.hpp"
#include "daemon/jobs/tracked_job.hpp"

namespace skelcast::daemon {

[[nodiscard]] std::vector<std::string> warnings_about(const TrackedJob& job, const Context& context);

}  // namespace skelcast::daemon
