// Runs a command under the watcher.
#pragma once

#include "cli/launching.hpp"
#include "trace/watch.hpp"

namespace skelcast::cli {

struct WatchedLaunch {
  Launched run;
  trace::Watch watch;
};

[[nodiscard]] WatchedLaunch launch_watched(const CommandLine& command, const LaunchOptions& options);

}  // namespace skelcast::cli
