// What the estimator makes of a real run of other work on the target.
#pragma once

#include "bench/accuracy/measurements.hpp"

namespace skelcast::accuracy {

struct RealRuns {
  double recorded = 0;
  /// Of another input.
  double other_on_reference = 0;
  double other_on_target = 0;
};

/// The estimator's median for the recorded work on the target, given those runs and a probe's prediction.
[[nodiscard]] double corrected_seconds(const RealRuns& runs, double probe_seconds);

}  // namespace skelcast::accuracy
