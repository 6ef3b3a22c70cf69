// How often one MPI function was called.
#pragma once

#include <atomic>
#include <cstdint>

namespace skelcast::tracer {

struct FunctionCount {
  const char* name = nullptr;
  std::atomic<std::uint64_t> calls = 0;
  std::atomic<std::uint64_t> unmodelled = 0;

  /// An atomic addition would double the cost of tracing a failed poll, so it is used only where needed.
  void count_call(bool threads_may_race) {
    if (threads_may_race) {
      calls.fetch_add(1, std::memory_order_relaxed);
    } else {
      calls.store(calls.load(std::memory_order_relaxed) + 1, std::memory_order_relaxed);
    }
  }
};

}  // namespace skelcast::tracer
