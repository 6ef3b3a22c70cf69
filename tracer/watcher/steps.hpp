// Keeps of a path through a program only the kinds of its instructions, and which waits for which.
#pragma once

#include <vector>

#include "trace/code_mix.hpp"
#include "tracer/watcher/paths.hpp"

namespace skelcast::watcher {

[[nodiscard]] std::vector<trace::Step> steps_of(const Path& path);

}  // namespace skelcast::watcher
