// What a program's other cases say of one that has not run: the tasks of an array, the cases of a campaign.
#pragma once

#include "estimator/history/own_runs.hpp"

namespace skelcast::estimator::history {

/// From the nearest kin that have ended: tasks of the same submission, else cases in the same directory, else
/// any run of the program. With few of them, the interval reaches up to the job's limit.
[[nodiscard]] std::optional<OwnPrediction> predict_from_siblings(std::span<const OwnRun> runs,
                                                                 const core::JobFeatures& job,
                                                                 const ClassChange& change);

}  // namespace skelcast::estimator::history
