// Why a run took longer than the same work usually does.
#pragma once

#include <span>
#include <string>

#include "core/job/outcome.hpp"

namespace skelcast::estimator {

/// `earlier` are completed runs of the job's case. Empty when it was not slow, or there are none of its size.
[[nodiscard]] std::string why_slower(const core::Outcome& run, std::span<const core::Outcome> earlier);

}  // namespace skelcast::estimator
