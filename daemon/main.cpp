// skelcastd: runs in the foreground beside slurmctld, logs to stderr, and stops on SIGTERM or SIGINT.

#include <spdlog/sinks/stdout_sinks.h>
#include <spdlog/spdlog.h>
#include <sys/stat.h>
#include <unistd.h>

#include <CLI/CLI.hpp>
#include <csignal>
#include <thread>

#include "core/doorbell.hpp"
#include "core/installation.hpp"
#include "core/state_lock.hpp"
#include "daemon/daemon.hpp"
#include "daemon/service/server.hpp"

namespace skelcast::daemon {
namespace {

sigset_t stop_signals() {
  sigset_t signals;
  ::sigemptyset(&signals);
  ::sigaddset(&signals, SIGTERM);
  ::sigaddset(&signals, SIGINT);
  return signals;
}

bool is_told_to_stop(std::chrono::milliseconds within) {
  const sigset_t signals = stop_signals();
  const auto seconds = std::chrono::floor<std::chrono::seconds>(within);
  const timespec timeout{seconds.count(), std::chrono::nanoseconds{within - seconds}.count()};
  return ::sigtimedwait(&signals, nullptr, &timeout) > 0;
}

/// Nothing when the daemon is told to stop before slurmctld answers.
std::optional<core::SlurmConfiguration> await_configuration(slurm::Client& slurm) {
  do {
    try {
      return slurm.configuration();
    } catch (const slurm::SlurmError& error) {
      spdlog::warn("{}; waiting for slurmctld", error.what());
    }
  } while (!is_told_to_stop(std::chrono::seconds{2}));
  return std::nullopt;
}

/// Returns whether to start afresh, which a new state directory in slurm.conf calls for.
bool serve(slurm::Client& slurm, const core::SlurmConfiguration& configuration) {
  const core::Settings& settings = configuration.skelcast.settings;
  const core::FileDescriptor lock = core::lock_state(settings.state_dir);
  skeleton_cache::Cache cache{settings.cache_dir(), cache_limits(settings)};
  if (const auto damaged = cache.set_aside()) {
    spdlog::error("the cache was damaged and has been moved to {}; starting with an empty one",
                  damaged->string());
  }

  const auto worker = worker::installed_worker();
  const Clock clock;
  Daemon daemon{{slurm, *worker, clock, cache}, configuration};
  const service::Server server{settings, cache, daemon};
  std::stop_source stop;
  const core::Doorbell doorbell{settings.state_dir};
  const std::jthread watcher{[&](const std::stop_token& done) {
    while (!done.stop_requested()) {
      if (const auto ring = doorbell.rings_within(std::chrono::milliseconds{200}))
        daemon.wake(ring == core::Ring::put_off);
      if (is_told_to_stop({})) stop.request_stop();
    }
  }};
  daemon.run(stop.get_token());
  return !stop.stop_requested();
}

void run_daemon() {
  const sigset_t signals = stop_signals();
  ::pthread_sigmask(SIG_BLOCK, &signals, nullptr);
  std::signal(SIGPIPE, SIG_IGN);
  ::umask(022);

  spdlog::info("skelcastd {} starting", core::version());
  const auto slurm = slurm::connect();
  while (const auto configuration = await_configuration(*slurm)) {
    if (!serve(*slurm, *configuration)) break;
  }
  spdlog::info("stopped");
}

}  // namespace
}  // namespace skelcast::daemon

int main(int argc, char** argv) {
  CLI::App app{"Skelcast's daemon. Its settings are in slurm.conf: see skelcast.conf(5).", "skelcastd"};
  app.set_version_flag("-V,--version", fmt::format("skelcastd {}", skelcast::core::version()));
  bool verbose = false;
  app.add_flag("-v,--verbose", verbose, "Log details too");
  try {
    app.parse(argc, argv);
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? 0 : 2;
  }
  spdlog::set_default_logger(spdlog::stderr_logger_mt("skelcastd"));
  spdlog::set_pattern("[%Y-%m-%dT%H:%M:%S.%e] %l: %v");
  if (verbose) spdlog::set_level(spdlog::level::debug);
  try {
    skelcast::daemon::run_daemon();
    return 0;
  } catch (const std::exception& error) {
    spdlog::critical("{}", error.what());
    return 1;
  }
}
