#include "replayer/watchdog.hpp"

#include <fmt/format.h>
#include <pthread.h>

#include <algorithm>
#include <cerrno>
#include <csignal>
#include <cstdlib>

namespace skelcast::replayer {
namespace {

constexpr int kDismissSignal = SIGUSR2;
constexpr int kNoSignal = -1;

sigset_t watched_signals() {
  sigset_t signals;
  sigemptyset(&signals);
  for (const int signal : {SIGHUP, SIGINT, SIGTERM, kDismissSignal}) sigaddset(&signals, signal);
  return signals;
}

int wait_for_signal(std::chrono::steady_clock::time_point until) {
  const sigset_t signals = watched_signals();
  while (true) {
    const std::chrono::nanoseconds left = until - std::chrono::steady_clock::now();
    if (left.count() <= 0) return kNoSignal;
    const timespec timeout{.tv_sec = left.count() / std::nano::den, .tv_nsec = left.count() % std::nano::den};
    const int signal = ::sigtimedwait(&signals, nullptr, &timeout);
    if (signal > 0) return signal;
  }
}

}  // namespace

Watchdog::Watchdog(std::chrono::steady_clock::time_point deadline) {
  const sigset_t signals = watched_signals();
  ::pthread_sigmask(SIG_BLOCK, &signals, nullptr);
  thread_ = std::thread(&Watchdog::watch, this, deadline);
}

Watchdog::~Watchdog() {
  ::pthread_kill(thread_.native_handle(), kDismissSignal);
  thread_.join();
}

void Watchdog::before_deadline(std::function<void()> last_words) {
  const std::scoped_lock lock(mutex_);
  last_words_ = std::move(last_words);
}

void Watchdog::remove_at_exit(const std::filesystem::path& directory) {
  const std::scoped_lock lock(mutex_);
  directory_ = directory;
}

void Watchdog::watch(std::chrono::steady_clock::time_point deadline) {
  const auto notice = std::min<std::chrono::nanoseconds>(std::chrono::seconds(1),
                                                         (deadline - std::chrono::steady_clock::now()) / 8);
  int signal = wait_for_signal(deadline - notice);
  if (signal == kNoSignal) {
    try {
      const std::scoped_lock lock(mutex_);
      if (last_words_) last_words_();
    } catch (const std::exception& error) {
      fmt::print(stderr, "skelcast-replay: {}\n", error.what());
    }
    signal = wait_for_signal(deadline);
  }
  if (signal == kDismissSignal) return;
  exit_with(signal == kNoSignal ? kExitAtDeadline : 128 + signal);
}

void Watchdog::exit_with(int status) {
  const std::scoped_lock lock(mutex_);
  std::error_code removed_by_another_rank;
  if (!directory_.empty()) std::filesystem::remove_all(directory_, removed_by_another_rank);
  std::_Exit(status);
}

}  // namespace skelcast::replayer
