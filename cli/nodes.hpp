// The part of `skelcast nodes` that works offline.
#pragma once

#include "cli/command.hpp"

namespace skelcast::cli {

void declare_nodes_classify(Options options);

}  // namespace skelcast::cli
