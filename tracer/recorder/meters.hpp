// Measures what happens between events, too cheaply to be noticed: CPU time and counters, and failed polls.
#pragma once

#include <algorithm>
#include <atomic>
#include <memory>
#include <optional>

#include "tracer/recorder/clock.hpp"
#include "tracer/recorder/counters.hpp"

namespace skelcast::tracer {

/// Reading CPU time is a system call, so it is read only at the edge of a call, and only when `kSpacing` has
/// passed. A long phase therefore has readings close to both its ends, and a short one is taken to be all
/// CPU.
class UsageMeter {
 public:
  static constexpr std::chrono::microseconds kSpacing{500};

  /// `counters` may be null.
  UsageMeter(std::unique_ptr<CounterReader> counters, Time now);

  /// Ends an interval that was mostly spent computing, or one mostly spent in a call.
  void read_after_compute(Time now);
  void read_after_call(Time now) { read(now); }

  /// Fills in the CPU time and counters of the phase that has just ended.
  void describe(trace::Compute& phase) {
    if (computed_) [[unlikely]]
      apportion(phase);
  }

 private:
  trace::Compute read(Time now);
  void apportion(trace::Compute& phase);

  std::unique_ptr<CounterReader> counters_;
  Time read_at_;
  Duration cpu_{};
  std::optional<trace::Counters> counts_;
  std::optional<trace::Compute> computed_;
};

/// A failed poll can take less time than reading a clock twice, so only some are timed: the first of a phase,
/// any after a slow one, and otherwise one in `kStride`. It takes no lock; racing threads blur the estimate.
class PollMeter {
 public:
  [[nodiscard]] bool should_time() const { return failed_.load(kRelaxed) >= next_timed_.load(kRelaxed); }

  void failed_untimed() { add(failed_, 1); }

  void failed_timed(Ticks start, Ticks end) {
    add(failed_, 1);
    const std::int64_t stands_for = failed_.load(kRelaxed) - failed_when_timed_.load(kRelaxed);
    const Ticks estimate = (end - start) * stands_for;
    add(polling_, stands_for > 1 ? std::min(estimate, end - last_timed_.load(kRelaxed)) : end - start);
    failed_when_timed_.store(failed_.load(kRelaxed), kRelaxed);
    last_timed_.store(end, kRelaxed);
    next_timed_.store(failed_.load(kRelaxed) + (end - start > kSlowPoll ? 0 : kStride - 1), kRelaxed);
  }

  /// Since the last event.
  [[nodiscard]] std::uint64_t failed() const { return static_cast<std::uint64_t>(failed_.load(kRelaxed)); }

  /// Moves the polls since the last event into the phase that has just ended.
  void describe(trace::Compute& phase, const Clock& clock) {
    if (failed() == 0) return;
    phase.failed_polls = failed();
    phase.polling = std::clamp(clock.length_of(polling_.load(kRelaxed)), Duration{}, phase.wall);
    for (auto* count : {&failed_, &failed_when_timed_, &next_timed_, &polling_}) count->store(0, kRelaxed);
  }

 private:
  static constexpr auto kRelaxed = std::memory_order_relaxed;
  /// A prime, because Open MPI does extra work in every eighth poll.
  static constexpr std::int64_t kStride = 61;
  static constexpr Ticks kSlowPoll = 2048;

  static void add(std::atomic<std::int64_t>& count, std::int64_t amount) {
    count.store(count.load(kRelaxed) + amount, kRelaxed);
  }

  std::atomic<std::int64_t> failed_ = 0;
  std::atomic<std::int64_t> failed_when_timed_ = 0;
  std::atomic<std::int64_t> next_timed_ = 0;
  std::atomic<Ticks> polling_ = 0;
  std::atomic<Ticks> last_timed_ = 0;
};

}  // namespace skelcast::tracer
