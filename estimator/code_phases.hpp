// Tells which stretches of a model ran the code that a run is in now. Pure.
#pragma once

#include <optional>

#include "trace/course.hpp"

namespace skelcast::estimator {

/// Positions are seconds of the model. Gives the nearest whose code is like `sampled`, or nothing when
/// `position` is one itself, or none is. The last phase is taken to go on for ever.
[[nodiscard]] std::optional<double> nearest_in_phase(const trace::Course& model,
                                                     const trace::CodeCounts& sampled, double position);

}  // namespace skelcast::estimator
