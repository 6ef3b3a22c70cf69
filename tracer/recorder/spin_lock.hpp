// The recorder's lock. It is taken once in every traced call and almost never contended, and then costs one
// atomic exchange where a mutex costs two.
#pragma once

#include <sys/syscall.h>
#include <unistd.h>

#include <atomic>
#include <ctime>
#include <stdexcept>

namespace skelcast::tracer {

class SpinLock {
 public:
  /// Throws after some seconds: a holder that a signal handler jumped out of must not hang the job.
  void lock() {
    if (held_.exchange(true, std::memory_order_acquire)) [[unlikely]]
      wait_for_holder();
  }

  void unlock() { held_.store(false, std::memory_order_release); }

 private:
  [[gnu::noinline]] void wait_for_holder() {
    constexpr int kSpins = 200;
    constexpr int kNaps = 30'000;
    constexpr timespec kNap{.tv_sec = 0, .tv_nsec = 50'000};
    for (int attempt = 0; held_.exchange(true, std::memory_order_acquire); ++attempt) {
      if (attempt > kSpins + kNaps) throw std::runtime_error{"the recorder's lock was never released"};
      // Not nanosleep(), at which the thread could be cancelled.
      if (attempt > kSpins) syscall(SYS_nanosleep, &kNap, nullptr);
    }
  }

  std::atomic<bool> held_ = false;
};

}  // namespace skelcast::tracer
