// The simulator's event loop.
#include "simulator/simulate.hpp"

#include <algorithm>

#include "estimator/accuracy.hpp"

namespace skelcast::simulator {
namespace {

/// Adds one job's share to each mean.
void account_for_job(Metrics& metrics, core::Seconds wait, core::Seconds run, const Forecast& forecast) {
  constexpr core::Seconds kSlowdownBound{10};
  const auto jobs = static_cast<double>(metrics.jobs);
  metrics.mean_bounded_slowdown += std::max(1.0, (wait + run) / std::max(run, kSlowdownBound)) / jobs;
  metrics.total_wait += wait;
  metrics.max_wait = std::max(metrics.max_wait, wait);
  metrics.mean_turnaround += (wait + run) / jobs;
  metrics.accuracy += estimator::accuracy_of(forecast.point, run) / jobs;
  if (run <= forecast.bound_90) metrics.coverage_90 += 1 / jobs;
}

std::optional<core::Instant> earlier_of(std::optional<core::Instant> one,
                                        std::optional<core::Instant> other) {
  if (one && other) return std::min(one, other);
  return one ? one : other;
}

}  // namespace

Simulation simulate(const Workload& workload, Policy& policy) {
  Machine machine(workload, policy.backfill_order());
  Metrics metrics{.jobs = workload.jobs.size()};
  core::Seconds opted_out_wait{0};
  JobIndex arrivals = 0;
  const auto next_arrival = [&] {
    return arrivals < workload.jobs.size() ? std::optional(workload.jobs[arrivals].submitted) : std::nullopt;
  };

  while (const auto instant = earlier_of(next_arrival(), machine.next_event())) {
    const core::Instant now = *instant;
    while (const std::optional<JobIndex> job = machine.finish_one(now)) {
      const Start& start = machine.starts()[*job];
      const Forecast forecast = policy.finish(*job, start, now);
      account_for_job(metrics, start.time - workload.jobs[*job].submitted, now - start.time, forecast);
      if (workload.jobs[*job].opted_out) opted_out_wait += start.time - workload.jobs[*job].submitted;
      if (start.promoted) ++metrics.promotions;
    }
    metrics.broken_promotions += machine.expire(now);
    while (next_arrival() == now) machine.submit(policy.admit(arrivals++, now));
    policy.schedule(machine, now);
  }
  metrics.mean_wait = metrics.total_wait / static_cast<double>(metrics.jobs);
  const auto opted_out = std::ranges::count_if(workload.jobs, &LoggedJob::opted_out);
  metrics.opted_out_mean_wait = opted_out_wait / std::max<std::ptrdiff_t>(opted_out, 1);
  return {metrics, {machine.starts().begin(), machine.starts().end()}};
}

Metrics mean_of(std::span<const Metrics> runs) {
  const auto mean = [&]<class Value>(Value Metrics::*figure) {
    Value sum{};
    for (const Metrics& run : runs) sum += run.*figure;
    return sum / static_cast<std::uint32_t>(runs.size());
  };
  return {.jobs = mean(&Metrics::jobs),
          .mean_bounded_slowdown = mean(&Metrics::mean_bounded_slowdown),
          .mean_wait = mean(&Metrics::mean_wait),
          .opted_out_mean_wait = mean(&Metrics::opted_out_mean_wait),
          .total_wait = mean(&Metrics::total_wait),
          .max_wait = mean(&Metrics::max_wait),
          .mean_turnaround = mean(&Metrics::mean_turnaround),
          .accuracy = mean(&Metrics::accuracy),
          .coverage_90 = mean(&Metrics::coverage_90),
          .promotions = mean(&Metrics::promotions),
          .broken_promotions = mean(&Metrics::broken_promotions)};
}

}  // namespace skelcast::simulator
