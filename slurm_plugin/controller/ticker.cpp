#include "slurm_plugin/controller/ticker.hpp"

#include <pthread.h>

#include <condition_variable>
#include <csignal>
#include <mutex>
#include <utility>

namespace skelcast::plugin {
namespace {

/// slurmctld takes its signals in one thread of its own. A new thread inherits this mask, and takes none.
class SignalsBlocked {
 public:
  SignalsBlocked() {
    sigset_t all;
    ::sigfillset(&all);
    ::pthread_sigmask(SIG_SETMASK, &all, &before_);
  }
  SignalsBlocked(const SignalsBlocked&) = delete;
  SignalsBlocked& operator=(const SignalsBlocked&) = delete;
  ~SignalsBlocked() { ::pthread_sigmask(SIG_SETMASK, &before_, nullptr); }

 private:
  sigset_t before_{};
};

void keep_ticking(const std::stop_token& stop, std::chrono::milliseconds pause,
                  const std::function<void()>& tick) {
  ::pthread_setname_np(::pthread_self(), "skelcast");
  std::mutex mutex;
  std::condition_variable_any stopped;
  std::unique_lock lock{mutex};
  while (!stop.stop_requested()) {
    tick();
    stopped.wait_for(lock, stop, pause, [] { return false; });
  }
}

}  // namespace

Ticker::Ticker(std::chrono::milliseconds pause, std::function<void()> tick) {
  const SignalsBlocked blocked;
  thread_ = std::jthread{keep_ticking, pause, std::move(tick)};
}

}  // namespace skelcast::plugin
