// A thread of the plugin's own inside slurmctld, for work that must stay off Slurm's call path.
#pragma once

#include <chrono>
#include <functional>
#include <stop_token>

namespace skelcast::plugin {

/// Nobody ever waits for the thread, since it may be stuck on a hung disk. So the plugins are never unloaded,
/// `tick` must own what it uses, and it must look at the token before it changes anything of Slurm's.
///
/// Calls `tick`, which must not throw, at once and then after every pause, until a stop is requested.
[[nodiscard]] std::stop_source start_ticking(std::chrono::milliseconds pause,
                                             std::function<void(const std::stop_token&)> tick);

}  // namespace skelcast::plugin
