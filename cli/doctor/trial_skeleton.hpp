// The skeleton that `skelcast doctor` has replayed. It computes, communicates and writes, for a moment each.
#pragma once

#include "skeleton/skeleton.hpp"

namespace skelcast::cli::doctor {

[[nodiscard]] skeleton::Skeleton trial_skeleton();

}  // namespace skelcast::cli::doctor
