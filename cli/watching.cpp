#include "cli/watching.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <future>

#include "core/files.hpp"
#include "tracer/watcher/watcher.hpp"

namespace skelcast::cli {

WatchedLaunch launch_watched(const CommandLine& command, const LaunchOptions& options) {
  std::array<int, 2> ends{};
  if (::pipe2(ends.data(), O_CLOEXEC) != 0) core::throw_errno("cannot make a pipe");
  const core::FileDescriptor has_ended{ends[0]};
  // Declared first, so that a failure to start closes the pipe before it waits for the watcher.
  std::future<trace::Watch> watch;
  core::FileDescriptor while_running{ends[1]};

  watcher::Watcher watcher{::getpid(), std::thread::hardware_concurrency(), std::chrono::milliseconds{2}};
  // The signals are for the thread that waits for the command.
  sigset_t all;
  sigset_t before;
  ::sigfillset(&all);
  ::pthread_sigmask(SIG_BLOCK, &all, &before);
  watch = std::async(std::launch::async, [&has_ended, watcher = std::move(watcher)]() mutable {
    return std::move(watcher).watch_until(has_ended.get(), [](const trace::Watch& /*so_far*/) {});
  });
  ::pthread_sigmask(SIG_SETMASK, &before, nullptr);

  const Launched run = launch(command, options);
  while_running = {};
  return {run, watch.get()};
}

}  // namespace skelcast::cli
