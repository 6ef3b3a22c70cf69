// Places running jobs in their models now and then, and predicts each afresh from its progress.
#pragma once

#include "daemon/jobs/predictor.hpp"

namespace skelcast::daemon {

/// Starts the checks that are due. Their findings reach the jobs in a later pass.
void check_contracts(Context& context, TrackedJobs& jobs, const Predictor& predictor,
                     const scheduling::NodeMap& nodes);

}  // namespace skelcast::daemon
