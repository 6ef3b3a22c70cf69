// Turns readings of CPU time and counters into the usage of a compute phase.
#include "tracer/recorder/meters.hpp"

#include <array>
#include <utility>

#include "core/this_process.hpp"

namespace skelcast::tracer {
namespace {

constexpr std::array kCounterFields{&trace::Counters::instructions, &trace::Counters::cycles,
                                    &trace::Counters::floating_point_operations,
                                    &trace::Counters::cache_misses};

}  // namespace

UsageMeter::UsageMeter(std::unique_ptr<CounterReader> counters, Time now) : counters_{std::move(counters)} {
  read(now);
}

trace::Compute UsageMeter::read(Time now) {
  trace::Compute interval;
  interval.wall = now - std::exchange(read_at_, now);
  const Duration cpu = core::read_clock(CLOCK_PROCESS_CPUTIME_ID);
  interval.cpu = std::max(cpu - std::exchange(cpu_, cpu), Duration{});
  if (!counters_) return interval;

  const std::optional<trace::Counters> before = std::exchange(counts_, counters_->read());
  if (!before || !counts_) return interval;
  for (const auto field : kCounterFields) {
    interval.counters.*field = (*counts_).*field - std::min((*before).*field, (*counts_).*field);
  }
  return interval;
}

void UsageMeter::read_after_compute(Time now) {
  // Failed polls and buffered writes cause readings too, so one phase can have many.
  const trace::Compute interval = read(now);
  trace::Compute& sum = computed_ ? *computed_ : computed_.emplace();
  sum.wall += interval.wall;
  sum.cpu += interval.cpu;
  for (const auto field : kCounterFields) sum.counters.*field += interval.counters.*field;
}

void UsageMeter::apportion(trace::Compute& phase) {
  const trace::Compute interval = *std::exchange(computed_, std::nullopt);
  // An interval that is mostly earlier calls and phases says little about this one.
  if (interval.wall <= Duration{} || phase.wall * 2 < interval.wall) return;

  const double share = static_cast<double>(phase.wall.count()) / static_cast<double>(interval.wall.count());
  phase.cpu = std::chrono::duration_cast<Duration>(interval.cpu * share);
  for (const auto field : kCounterFields) {
    phase.counters.*field = static_cast<std::uint64_t>(static_cast<double>(interval.counters.*field) * share);
  }
}

}  // namespace skelcast::tracer
