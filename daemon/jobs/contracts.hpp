// Compares running jobs with their skeletons now and then, and withdraws the prediction of one that strays.
#pragma once

#include "daemon/jobs/predictor.hpp"

namespace skelcast::daemon {

/// Starts the checks that are due. Their verdicts reach the jobs' journals in a later pass.
void check_contracts(Context& context, TrackedJobs& jobs, const Predictor& predictor,
                     const scheduling::NodeMap& nodes);

}  // namespace skelcast::daemon
