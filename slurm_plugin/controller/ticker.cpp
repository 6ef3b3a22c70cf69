#include "slurm_plugin/controller/ticker.hpp"

#include <pthread.h>

#include <csignal>
#include <thread>
#include <utility>

namespace skelcast::plugin {

std::stop_source start_ticking(std::chrono::milliseconds pause,
                               std::function<void(const std::stop_token&)> tick) {
  const std::stop_source stop;
  std::thread{[pause, tick = std::move(tick), token = stop.get_token()] {
    // slurmctld takes its signals in one thread of its own.
    sigset_t all;
    ::sigfillset(&all);
    ::pthread_sigmask(SIG_SETMASK, &all, nullptr);
    ::pthread_setname_np(::pthread_self(), "skelcast");
    for (; !token.stop_requested(); std::this_thread::sleep_for(pause)) tick(token);
  }}.detach();
  return stop;
}

}  // namespace skelcast::plugin
