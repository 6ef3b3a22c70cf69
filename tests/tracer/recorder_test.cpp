// The recorder's parts on made-up times, where runs can last for days.
#include <rapidcheck.h>

#include <catch2/catch.hpp>
#include <random>

#include "tracer/recorder/call.hpp"
#include "tracer/spool/footprint.hpp"

namespace skelcast::tracer {
namespace {

using namespace std::chrono_literals;

constexpr Time kSomeMorning{500'000h};

/// Calls one after another from `start`, each numbered by its `sequence`. Bursts alternate with lulls.
std::vector<Record> bursty_calls(std::uint32_t seed, std::size_t count, Time start) {
  std::mt19937 random{seed};
  std::vector<Record> calls;
  Duration pace = 1us;
  for (Time now = start; calls.size() < count; now = calls.back().end) {
    if (random() % 2000 == 0) pace = Duration{std::int64_t{100} << (random() % 24)};
    const Duration compute{random() % pace.count()};
    calls.push_back(
        {.start = now + compute, .end = now + pace, .compute = compute, .sequence = calls.size()});
  }
  return calls;
}

void feed(EventStore& store, const std::vector<Record>& calls) {
  const trace::Compute measured;
  for (const Record& call : calls) {
    store.advance_to(call.end);
    store.add(call, {.compute = call.sequence % 7 == 0 ? &measured : nullptr});
  }
}

std::vector<Record> steady_calls(Time start, Duration pace, Duration length) {
  std::vector<Record> calls;
  for (Time now = start; now < start + length; now += pace)
    calls.push_back({.start = now, .end = now + pace});
  return calls;
}

}  // namespace

TEST_CASE("the store stays within its capacity, and has every event of the ranges that it says it kept") {
  REQUIRE(rc::check([](std::uint32_t seed) {
    const std::size_t capacity = EventStore::kMinCapacity + seed % 2000;
    const std::vector<Record> calls = bursty_calls(seed, 1 + seed % 12'000, kSomeMorning);
    EventStore store{capacity, kSomeMorning};
    feed(store, calls);
    RC_ASSERT(store.entries().size() <= capacity);

    const Selection selection = store.select(calls.back().end, seed % 3 == 0 ? capacity / 4 : capacity);
    std::vector<bool> stored(calls.size());
    for (const Selection::Run run : selection.runs) {
      for (const Entry& entry : store.entries().subspan(run.first, run.size)) {
        if (const auto* record = std::get_if<Record>(&entry)) stored.at(record->sequence) = true;
      }
    }
    std::size_t missing = 0;
    for (const trace::TimeRange& range : selection.kept) {
      auto call = std::ranges::upper_bound(calls, range.begin, {}, &Record::end);
      for (; call != calls.end() && call->start - call->compute < range.end; ++call)
        missing += !stored[call->sequence];
    }
    RC_ASSERT(missing == 0U);
    RC_ASSERT(!selection.has_everything || std::ranges::count(stored, false) == 0);
    if (calls.size() < capacity / 5) RC_ASSERT(selection.has_everything);
  }));
}

TEST_CASE("ranks of unlike pace, start and clock sample the same moments from all through a two-day run") {
  constexpr std::size_t kCapacity = 16'384;
  const Duration skew = GENERATE(Duration{}, Duration{90s});
  EventStore first{kCapacity, kSomeMorning};
  EventStore second{kCapacity, kSomeMorning + skew + 3ms};
  second.set_clock_offset(skew);
  feed(first, steady_calls(kSomeMorning, 2s, 48h));
  feed(second, steady_calls(kSomeMorning + skew + 3ms, 700ms, 48h));

  const std::vector<trace::TimeRange> ranges = second.select(kSomeMorning + skew + 48h).kept;
  const std::vector<trace::TimeRange> wider = first.select(kSomeMorning + 48h).kept;
  REQUIRE(ranges.size() >= 8);
  for (const trace::TimeRange& range : std::span{ranges}.subspan(1)) {
    const Time begin = range.begin - skew;
    CHECK(std::ranges::any_of(
        wider, [begin](const auto& other) { return other.begin <= begin && begin < other.end; }));
  }
  CHECK(ranges.back().begin > kSomeMorning + 36h);
  CHECK(second.entries().size() > kCapacity / 4);
}

TEST_CASE("a lock whose holder never comes back throws instead of hanging, and works once it is released") {
  SpinLock lock;
  lock.lock();
  CHECK_THROWS_AS(lock.lock(), LockAbandoned);
  CHECK_THROWS_AS(lock.lock(), LockAbandoned);
  lock.unlock();
  CHECK_NOTHROW(lock.lock());
}

TEST_CASE("a burst does not cost a quiet phase its events") {
  EventStore store{65'536, kSomeMorning};
  feed(store, steady_calls(kSomeMorning, 5us, 1s));
  feed(store, steady_calls(kSomeMorning + 1s, 10ms, 20s));
  const trace::TimeRange last = store.select(kSomeMorning + 21s).kept.back();
  CHECK_FALSE(store.select(kSomeMorning + 21s).has_everything);
  CHECK(last.end - last.begin > 18s);
}

TEST_CASE("the timeline keeps every byte in its place as its bins widen") {
  const auto tally = std::make_unique<Tally>(kSomeMorning);
  for (const Duration when : {Duration{1ms}, Duration{1h}, Duration{47h}}) {
    tally->advance_to(kSomeMorning + when);
    tally->count_operation(Operation::send, 1000, 1us);
  }
  trace::Totals totals;
  tally->report(totals);
  CHECK(totals.activity.sent_bytes == 3000);
  CHECK(totals.timeline.bins.size() <= 256);
  CHECK(totals.timeline.bins.at(1h / totals.timeline.bin_width).sent_bytes == 1000);
  CHECK(totals.size_classes == std::vector<trace::SizeClassTotal>{{Operation::send, 10, 3, 3000, 3us}});
}

TEST_CASE("heavy examples grow with the logarithm of their number, and leave room for a new kind") {
  HeavyExamples examples{256};
  for (std::uint64_t ordinal = 0; ordinal < 1 << 16; ++ordinal) examples.offer({}, {}, ordinal, ordinal);
  CHECK(examples.entries().size() == 8 + 4 * 13);

  for (std::uint64_t communicator = 0; communicator < 1000; ++communicator) examples.offer({}, {}, 0, 2);
  examples.offer({.bytes = 42}, {}, 0, 0);
  CHECK(std::get<Record>(examples.entries().back()).bytes == 42);
}

TEST_CASE("a call that overlaps another thread's flags the trace") {
  const auto recorder = std::make_unique<Recorder>(
      RecorderSetup{.world = Handle{8}, .self = Handle{16}, .start = std::chrono::system_clock::now()});
  const Ticks slow_call = recorder->begin_call();
  while (recorder->ticks() < slow_call + 10'000) continue;
  Call{*recorder, recorder->begin_call(), nullptr}.finish();
  CHECK_FALSE(recorder->snapshot().flags.concurrent_calls);
  Call{*recorder, slow_call, nullptr}.finish();
  CHECK(recorder->snapshot().flags.concurrent_calls);
}

TEST_CASE("channels beyond the table's size go unnumbered, and freeing a communicator makes room") {
  Communicators table{Handle{8}, Handle{16}, 0, 100};
  table.add_duplicate(Handle{24}, *table.find(Handle{8}));
  std::uint64_t last = 0;
  for (int channel = 0; channel < 100'000; ++channel) {
    last = table.message_number(*table.find(Handle{24}), Operation::send, channel % 100, channel / 100, true);
  }
  CHECK(last == trace::kNoSequence);
  CHECK(table.overflowed());
  table.remove(Handle{24});
  CHECK(table.message_number(*table.find(Handle{8}), Operation::send, 1, 0, true) == 0);
}

TEST_CASE("the budget shrinks for very wide jobs") {
  CHECK(default_budget(2) * sizeof(Entry) < 4U << 20U);
  CHECK(default_budget(1024) < default_budget(2) / 4);
  CHECK(default_budget(1'000'000) == EventStore::kMinCapacity);
}

}  // namespace skelcast::tracer
