// The simulator's event loop.
#include "simulator/simulate.hpp"

#include <algorithm>

namespace skelcast::simulator {
namespace {

std::optional<core::Instant> earlier_of(std::optional<core::Instant> one,
                                        std::optional<core::Instant> other) {
  if (one && other) return std::min(one, other);
  return one ? one : other;
}

}  // namespace

Simulation simulate(const Workload& workload, Policy& policy) {
  Machine machine(workload, policy.backfill_order());
  std::vector<Forecast> forecasts(workload.jobs.size());
  std::size_t broken_promotions = 0;
  JobIndex arrivals = 0;
  const auto next_arrival = [&] {
    return arrivals < workload.jobs.size() ? std::optional(workload.jobs[arrivals].submitted) : std::nullopt;
  };

  while (const auto instant = earlier_of(next_arrival(), machine.next_event())) {
    const core::Instant now = *instant;
    while (const std::optional<JobIndex> job = machine.finish_one(now))
      forecasts[*job] = policy.finish(*job, machine.starts()[*job], now);
    broken_promotions += machine.expire(now);
    machine.recalculate(now);
    while (next_arrival() == now) machine.submit(policy.admit(arrivals++, now));
    policy.schedule(machine, now);
  }
  Metrics metrics = measure(workload, machine.starts(), forecasts);
  metrics.broken_promotions = broken_promotions;
  return {std::move(metrics), {machine.starts().begin(), machine.starts().end()}};
}

}  // namespace skelcast::simulator
