// How much slower a target computes than the reference, and how far to believe it.
#pragma once

#include "core/prediction.hpp"
#include "core/rates.hpp"
#include "skeleton/replay/result.hpp"
#include "trace/code_mix.hpp"

namespace skelcast::estimator::replay {

/// Its sigma is the error of the replayed computing, in logarithms. That grows with how unevenly the kinds of
/// work changed speed, and with how little is known of their shares. Abstains where it is too large to be of
/// use.
[[nodiscard]] core::OrAbstention<core::ComputeChange> compute_change(
    const trace::CodeMix& mix, const skeleton::replay::Calibration& reference,
    const skeleton::replay::Calibration& target);

}  // namespace skelcast::estimator::replay
