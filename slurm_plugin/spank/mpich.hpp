// The way into a task that uses MPICH's ABI, which unlike Open MPI loads nothing by itself.
#pragma once

#include <string_view>

struct spank_handle;

namespace skelcast::plugin {

/// Call in the task's own process, just before its program starts. Adds a library from `directory`, which
/// ends in a slash, to LD_PRELOAD only if that very program is seen to need the ABI, or is Hydra's proxy.
void preload_if_mpich(spank_handle* spank, std::string_view directory);

}  // namespace skelcast::plugin
