// The recorder's lock. It is taken once in every traced call and almost never contended, and then costs one
// atomic exchange where a mutex costs two.
#pragma once

#include <sys/syscall.h>
#include <unistd.h>

#include <atomic>
#include <ctime>
#include <exception>

namespace skelcast::tracer {

/// Holds no string, because the lock that is stuck may be the heap's.
struct LockAbandoned : std::exception {
  [[nodiscard]] const char* what() const noexcept override { return "a lock was never released"; }
};

class SpinLock {
 public:
  /// Throws after some seconds, and from then on without waiting: a holder that a signal handler jumped out
  /// of must not hang the job.
  void lock() {
    if (!lock_unless_abandoned()) [[unlikely]]
      throw LockAbandoned{};
  }

  /// For the heap, which throwing would use.
  [[nodiscard]] bool lock_unless_abandoned() {
    return !held_.exchange(true, std::memory_order_acquire) || wait_for_holder();
  }

  void unlock() { held_.store(false, std::memory_order_release); }

 private:
  [[gnu::noinline]] bool wait_for_holder() {
    constexpr int kSpins = 200;
    constexpr int kNaps = 30'000;
    constexpr timespec kNap{.tv_sec = 0, .tv_nsec = 50'000};
    for (int attempt = 0; held_.exchange(true, std::memory_order_acquire); ++attempt) {
      if (attempt > kSpins + kNaps) abandoned_ = true;
      if (abandoned_) return false;
      // Not nanosleep(), at which the thread could be cancelled.
      if (attempt > kSpins) syscall(SYS_nanosleep, &kNap, nullptr);
    }
    return true;
  }

  std::atomic<bool> held_ = false;
  std::atomic<bool> abandoned_ = false;
};

}  // namespace skelcast::tracer
