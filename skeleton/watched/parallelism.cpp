#include "skeleton/watched/parallelism.hpp"

#include <algorithm>
#include <cmath>
#include <map>

#include "skeleton/limits.hpp"

namespace skelcast::skeleton {

Parallelism parallelism_of(std::span<const trace::Period> periods) {
  using core::Seconds;
  struct Sums {
    Seconds time{0};
    Seconds thread_time{0};
    Seconds cpu_time{0};
  };
  std::map<long, Sums> by_threads;
  Parallelism run;
  Seconds length{0};
  for (const trace::Period& period : periods) {
    length += period.length;
    run.read_bytes += period.read_bytes;
    run.written_bytes += period.written_bytes;
    if (period.length.count() == 0) continue;
    // Threads are counted only now and then, and the kernel counts CPU time in ticks of 10 ms.
    const double counted = period.busy.count() > 0 ? Seconds{period.thread_time} / period.busy : 1;
    const double used = (period.cpu_time - Seconds{0.02}) / period.length;
    const double threads = std::clamp<double>(std::max(counted, used), 1, limits::kThreads - 1);
    const Seconds busy =
        period.cpu_time.count() == 0
            ? Seconds{0}
            : std::min<Seconds>(std::max<Seconds>(period.busy, Seconds{period.cpu_time} / threads),
                                period.length);
    run.flushing += std::min<Seconds>(period.device_wait, period.length - busy);
    // A mean of 1.25 threads is one for three quarters of the time, and two for the rest.
    const double fewer = std::floor(threads);
    for (const auto& [count, share] :
         {std::pair{fewer, 1 - (threads - fewer)}, {fewer + 1, threads - fewer}}) {
      Sums& sums = by_threads[std::lround(2 * std::log2(count))];
      sums.time += share * busy;
      sums.thread_time += share * busy * count;
      sums.cpu_time += share * count / threads * period.cpu_time;
    }
  }

  // A helper thread that woke at a look must not make every replay start one.
  constexpr double kLeastShare = 0.02;
  Sums carried;
  for (auto level = by_threads.rbegin(); level != by_threads.rend(); ++level) {
    const Sums& sums = level->second;
    carried = {carried.time + sums.time, carried.thread_time + sums.thread_time,
               carried.cpu_time + sums.cpu_time};
    const bool is_last = std::next(level) == by_threads.rend();
    if (carried.time.count() <= 0 || (carried.thread_time < kLeastShare * length && !is_last)) continue;
    const auto threads = static_cast<std::uint32_t>(std::lround(carried.thread_time / carried.time));
    run.levels.insert(run.levels.begin(), {threads, carried.time, carried.cpu_time});
    carried = {};
  }
  if (run.flushing < kLeastShare * length || run.written_bytes <= run.read_bytes)
    std::swap(run.flushing, run.reading);
  run.idle = length - run.flushing;
  for (const Parallelism::Level& level : run.levels) run.idle -= level.time;
  run.idle = std::max(run.idle, Seconds{0});
  return run;
}

void add_beside(trace::Period& period, const trace::Period& other, double share) {
  const auto part = [&](std::chrono::nanoseconds time) {
    return std::chrono::duration_cast<std::chrono::nanoseconds>(share * time);
  };
  period.cpu_time += part(other.cpu_time);
  period.thread_time += part(other.thread_time);
  period.busy = std::min(period.busy + part(other.busy), period.length);
  period.device_wait += part(other.device_wait);
  period.read_bytes += static_cast<std::uint64_t>(share * static_cast<double>(other.read_bytes));
  period.written_bytes += static_cast<std::uint64_t>(share * static_cast<double>(other.written_bytes));
  period.resident_bytes += other.resident_bytes;
  period.bytes_in += static_cast<std::uint64_t>(share * static_cast<double>(other.bytes_in));
  period.bytes_out += static_cast<std::uint64_t>(share * static_cast<double>(other.bytes_out));
  for (std::size_t page = 0; page < period.code.size(); ++page)
    period.code[page] += static_cast<std::uint32_t>(std::lround(share * other.code[page]));
}

}  // namespace skelcast::skeleton
