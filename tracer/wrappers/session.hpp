// The tracer's state in this process, and the rules by which a wrapper may touch it.
#pragma once

#include <atomic>
#include <exception>
#include <optional>
#include <vector>

#include "tracer/recorder/call.hpp"
#include "tracer/recorder/open_files.hpp"

namespace skelcast::tracer {

/// Made at MPI_Init and never destroyed, because other threads may be inside a wrapper when the process
/// exits.
struct Session {
  explicit Session(RecorderSetup setup) : recorder{std::move(setup)} {}

  Recorder recorder;
  OpenFiles files;
  bool threads_may_race = false;
};

inline constinit Session* session = nullptr;

/// Once cleared, by MPI_Finalize, by fork or by any trouble, every wrapper only passes its call on.
inline constinit std::atomic<bool> tracing = false;

enum class ThreadState : std::uint8_t {
  never_called_mpi,
  in_program,
  /// Calls made from here are MPI's own, another tool's or the tracer's, and are passed on untraced.
  in_wrapper,
};
[[gnu::tls_model("initial-exec")]] inline constinit thread_local ThreadState thread_state{};

[[nodiscard]] inline bool should_trace() {
  return thread_state != ThreadState::in_wrapper && tracing.load(std::memory_order_acquire);
}

class InWrapper {
 public:
  explicit InWrapper(ThreadState afterwards) : afterwards_{afterwards} {
    thread_state = ThreadState::in_wrapper;
  }
  InWrapper(const InWrapper&) = delete;
  InWrapper& operator=(const InWrapper&) = delete;
  ~InWrapper() { thread_state = afterwards_; }

 private:
  ThreadState afterwards_;
};

/// The exception barrier: if the tracer's own work fails, tracing ends and the job goes on.
/// The program's call must stay outside it, so that its exceptions and cancellation pass through.
template <class Work>
void or_give_up(Work&& work) noexcept {
  try {
    work();
  } catch (const std::exception&) {
    tracing = false;
  }
}

[[nodiscard]] inline Ticks begin_call() noexcept {
  Ticks start = 0;
  or_give_up([&start] { start = session->recorder.begin_call(); });
  return start;
}

/// Records a call that has returned. `describe` is given the Call.
template <class Describe>
void observe(Ticks start, FunctionCount* function, Describe&& describe) noexcept {
  or_give_up([&] {
    Call call{session->recorder, start, function};
    describe(call);
    call.finish();
  });
}

}  // namespace skelcast::tracer
