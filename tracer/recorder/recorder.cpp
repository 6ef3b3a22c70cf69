// The recorder's side that faces the clock and the flusher. call.cpp has the side that faces the program.
#include "tracer/recorder/recorder.hpp"

#include <algorithm>
#include <utility>

#include "tracer/recorder/call.hpp"

namespace skelcast::tracer {

Recorder::Recorder(RecorderSetup setup)
    : previous_end_{setup.start},
      usage_{std::move(setup.counters), clock_.synchronise()},
      communicators_{setup.world, setup.self, setup.rank, setup.ranks},
      store_{setup.budget, setup.start},
      heavy_examples_{std::max(setup.budget, EventStore::kMinCapacity) / 8},
      tally_{setup.start} {
  schedule_reading();
}

Ticks Recorder::read_after_compute() {
  const std::scoped_lock hold{lock_};
  usage_.read_after_compute(clock_.synchronise());
  schedule_reading();
  return clock_.ticks();
}

void Recorder::read_after_call() {
  usage_.read_after_call(clock_.synchronise());
  schedule_reading();
}

void Recorder::schedule_reading() {
  next_reading_.store(clock_.ticks() + clock_.ticks_in(UsageMeter::kSpacing), std::memory_order_relaxed);
}

void Recorder::count_in_background(Operation operation, std::uint64_t bytes) {
  const std::scoped_lock hold{lock_};
  tally_.count_operation(operation, bytes, Duration{});
}

void Recorder::finish() {
  Call last{*this, begin_call(), nullptr};
  last.finish();
  flags_.partial = false;
}

void Recorder::set_clock_offset(Duration offset) {
  const std::scoped_lock hold{lock_};
  store_.set_clock_offset(offset);
}

Snapshot Recorder::snapshot(std::size_t max_entries) {
  const std::scoped_lock hold{lock_};
  Snapshot snapshot;
  snapshot.end = flags_.partial ? std::max(clock_.synchronise(), previous_end_) : previous_end_;
  snapshot.flags = flags_;
  snapshot.flags.tables_overflowed = communicators_.overflowed();
  tally_.report(snapshot.totals);
  snapshot.totals.failed_polls += polls_.failed();

  // The call that is under way is not among the events yet.
  snapshot.events = store_.select(previous_end_, max_entries);
  snapshot.generation = store_.generation();
  if (!snapshot.events.has_everything) snapshot.heavy_examples.size = heavy_examples_.entries().size();
  return snapshot;
}

bool Recorder::copy_entries(const Snapshot& snapshot, trace::EventList list, std::size_t first,
                            std::span<Entry> copies) {
  const std::scoped_lock hold{lock_};
  const bool events = list == trace::EventList::events;
  if (events && store_.generation() != snapshot.generation) return false;
  const std::span<const Entry> entries = events ? store_.entries() : heavy_examples_.entries();
  std::ranges::copy(entries.subspan(first, copies.size()), copies.begin());
  return true;
}

std::vector<Rank> Recorder::members_of(GroupIndex group) {
  const std::scoped_lock hold{lock_};
  return communicators_.group(group).members;
}

}  // namespace skelcast::tracer
