// The pattern and the logical program of a traced run.
#pragma once

#include "skeleton/matching/run.hpp"

namespace skelcast::skeleton::program {

[[nodiscard]] Pattern pattern_of(const matching::Run& run);

[[nodiscard]] LogicalProgram program_of(const matching::Run& run, const Pattern& pattern);

}  // namespace skelcast::skeleton::program
