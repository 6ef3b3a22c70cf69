// Everything that the tracer knows about its rank. It knows nothing of MPI or of files on disk.
//
// The program's threads write to it through Call, after each call returns; the flusher's thread reads it.
// One lock covers it all, and is never held while MPI communicates or the disk is written.
#pragma once

#include <atomic>
#include <memory>
#include <mutex>
#include <optional>
#include <vector>

#include "trace/encoder.hpp"
#include "tracer/recorder/communicators.hpp"
#include "tracer/recorder/event_store.hpp"
#include "tracer/recorder/heavy_examples.hpp"
#include "tracer/recorder/meters.hpp"
#include "tracer/recorder/requests.hpp"
#include "tracer/recorder/spin_lock.hpp"
#include "tracer/recorder/tally.hpp"

namespace skelcast::tracer {

struct RecorderSetup {
  Rank rank = 0;
  int ranks = 1;
  Handle world = Handle::none;
  Handle self = Handle::none;
  Time start;
  std::size_t budget = EventStore::kMinCapacity;  ///< In entries.
  std::unique_ptr<CounterReader> counters;        ///< May be null.
};

/// The recorder at one moment, without the entries themselves.
struct Snapshot {
  Time end;
  trace::Flags flags;
  trace::Totals totals;
  Selection events;
  Selection::Run heavy_examples;
  std::uint64_t generation = 0;
};

class Recorder {
 public:
  explicit Recorder(RecorderSetup setup);

  /// Ends a compute phase. The result is the start of a Call.
  [[nodiscard]] Ticks begin_call() {
    const Ticks now = clock_.ticks();
    return now < next_reading_.load(std::memory_order_relaxed) ? now : read_after_compute();
  }

  [[nodiscard]] Ticks ticks() const { return clock_.ticks(); }
  [[nodiscard]] PollMeter& polls() { return polls_; }

  /// File access by a thread that makes no MPI calls, and so has no place among the events.
  void count_in_background(Operation operation, std::uint64_t bytes);

  /// Records the last compute phase. The trace is no longer partial.
  void finish();

  void set_clock_offset(Duration offset);

  [[nodiscard]] Snapshot snapshot(std::size_t max_entries = EventStore::kUnlimited);

  /// Copies a run of the snapshot's entries. False when they have been thinned since it was taken.
  [[nodiscard]] bool copy_entries(const Snapshot& snapshot, trace::EventList list, std::size_t first,
                                  std::span<Entry> copies);

  [[nodiscard]] std::vector<Rank> members_of(GroupIndex group);

 private:
  friend class Call;

  Ticks read_after_compute();
  void read_after_call();
  void schedule_reading();

  SpinLock lock_;
  Clock clock_;
  std::atomic<Ticks> next_reading_ = 0;
  Ticks previous_end_ticks_ = 0;
  Time previous_end_;
  std::uint32_t last_request_ = 0;
  trace::Flags flags_{.partial = true};
  PollMeter polls_;
  UsageMeter usage_;
  Communicators communicators_;
  Requests requests_;
  Requests prepared_;  ///< Persistent requests, and messages that MPI_Mprobe has matched.
  EventStore store_;
  HeavyExamples heavy_examples_;
  Tally tally_;
};

}  // namespace skelcast::tracer
