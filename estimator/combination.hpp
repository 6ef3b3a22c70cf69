// Makes one prediction of several, trusting each as far as its calibrated spread allows.
#pragma once

#include <span>

#include "core/prediction.hpp"

namespace skelcast::estimator {

/// Whether the times and spreads are finite and in range. Users can tamper with their own probes.
[[nodiscard]] bool is_usable(const core::RuntimeDistribution& runtime);

/// Weighs by inverse variance. The sources share errors, so agreement does not narrow the result below
/// the best of them, while disagreement widens it. Needs at least one prediction.
[[nodiscard]] core::Prediction combine(std::span<const core::Prediction> predictions);

}  // namespace skelcast::estimator
