// The tracer's own thread. It alone writes the trace, so a slow, full or dead file system never holds a
// call up, and a rank that is killed in the middle of a long computation has still left a recent trace.
#pragma once

#include <atomic>
#include <chrono>
#include <condition_variable>
#include <mutex>

#include "tracer/spool/rank_writer.hpp"

namespace skelcast::tracer {

/// Must never be destroyed: its thread may outlive the wait for it, and even main().
class Flusher {
 public:
  /// The thread stops when `tracing` is cleared, and clears it when it cannot write.
  /// `enter_thread` runs on it first, to keep its own file access out of the trace.
  Flusher(RankSources sources, std::atomic<bool>& tracing, void (*enter_thread)());

  /// Asks for one last flush, and returns at once.
  void request_last_flush();

  void wait_for_last_flush(std::chrono::seconds patience);

 private:
  using Steady = std::chrono::steady_clock;

  void run() noexcept;
  void flush_periodically(RankWriter& writer, int rank, int ranks);
  void sample_working_set(RankWriter& writer);

  /// False when the last flush has been requested.
  [[nodiscard]] bool sleep_until(Steady::time_point time);

  RankSources sources_;
  std::atomic<bool>& tracing_;
  void (*enter_thread_)();
  std::mutex mutex_;
  std::condition_variable changed_;
  bool last_flush_requested_ = false;
  bool stopped_ = false;
};

}  // namespace skelcast::tracer
