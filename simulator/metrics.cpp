#include "simulator/metrics.hpp"

#include <algorithm>
#include <cmath>

#include "estimator/accuracy.hpp"

namespace skelcast::simulator {
namespace {

void add_to_sums(GroupMetrics& sums, core::Seconds wait, core::Seconds run, double core_hours) {
  constexpr core::Seconds kSlowdownBound{10};
  ++sums.jobs;
  sums.core_hours += core_hours;
  sums.mean_bounded_slowdown += std::max(1.0, (wait + run) / std::max(run, kSlowdownBound));
  sums.mean_wait += wait;
  sums.weighted_mean_wait += core_hours * wait;
}

void turn_into_means(GroupMetrics& sums) {
  if (sums.jobs == 0) return;
  sums.mean_bounded_slowdown /= static_cast<double>(sums.jobs);
  sums.mean_wait /= static_cast<double>(sums.jobs);
  sums.weighted_mean_wait /= sums.core_hours;
}

void add_share(GroupMetrics& mean, const GroupMetrics& run, double share) {
  mean.jobs = run.jobs;
  mean.core_hours += share * run.core_hours;
  mean.mean_bounded_slowdown += share * run.mean_bounded_slowdown;
  mean.mean_wait += share * run.mean_wait;
  mean.weighted_mean_wait += share * run.weighted_mean_wait;
}

}  // namespace

std::size_t size_group(std::uint64_t processors, std::uint64_t of) {
  return std::ranges::count_if(std::array{64U, 16U, 4U},
                               [&](std::uint64_t parts) { return processors * parts > of; });
}

Metrics measure(const Workload& workload, std::span<const Start> starts,
                std::span<const Forecast> forecasts) {
  Metrics metrics{.jobs = workload.jobs.size()};
  const std::vector<Resources> pools = workload.pools();
  GroupMetrics all;
  GroupMetrics opted_out;
  double completed = 0;
  for (JobIndex job = 0; job < workload.jobs.size(); ++job) {
    const LoggedJob& logged = workload.jobs[job];
    const Start& start = starts[job];
    const core::Seconds wait = start.time - logged.submitted;
    const core::Seconds run = workload.elapsed_on(job, start.node_class);
    const double core_hours = logged.processors * (run / std::chrono::hours{1});
    GroupMetrics& of_size =
        metrics.by_size.at(size_group(logged.processors, pools[start.node_class].processors));
    for (GroupMetrics* group : {&all, &of_size, &metrics.by_account[logged.account]})
      add_to_sums(*group, wait, run, core_hours);
    if (logged.opted_out) add_to_sums(opted_out, wait, run, core_hours);
    metrics.max_wait = std::max(metrics.max_wait, wait);
    metrics.mean_turnaround += wait + run;
    metrics.promotions += start.promoted ? 1 : 0;

    const double accuracy = estimator::accuracy_of(forecasts[job].point, run);
    metrics.accuracy += accuracy;
    metrics.weighted_accuracy += core_hours * accuracy;
    metrics.coverage_90 += run <= forecasts[job].bound_90 ? 1 : 0;
    metrics.bound_90_over_runtime += std::log(forecasts[job].bound_90 / run);
    const core::Seconds safe_limit = forecasts[job].safe_limit.value_or(logged.time_limit);
    metrics.safe_over_own_limit += std::log(safe_limit / logged.time_limit);
    if (logged.ending != core::Ending::completed) continue;
    ++completed;
    metrics.over_safe_limit += run > safe_limit ? 1 : 0;
  }
  metrics.total_wait = all.mean_wait;
  turn_into_means(all);
  turn_into_means(opted_out);
  for (GroupMetrics& group : metrics.by_size) turn_into_means(group);
  for (auto& [account, group] : metrics.by_account) turn_into_means(group);

  const auto jobs = static_cast<double>(metrics.jobs);
  metrics.mean_bounded_slowdown = all.mean_bounded_slowdown;
  metrics.mean_wait = all.mean_wait;
  metrics.weighted_mean_wait = all.weighted_mean_wait;
  metrics.opted_out_mean_wait = opted_out.mean_wait;
  metrics.mean_turnaround /= jobs;
  metrics.accuracy /= jobs;
  metrics.weighted_accuracy /= all.core_hours;
  metrics.coverage_90 /= jobs;
  metrics.bound_90_over_runtime = std::exp(metrics.bound_90_over_runtime / jobs);
  metrics.over_safe_limit /= std::max(completed, 1.0);
  metrics.safe_over_own_limit = std::exp(metrics.safe_over_own_limit / jobs);
  return metrics;
}

Metrics measure_logged(const Workload& workload) {
  std::vector<Start> starts;
  std::vector<Forecast> limits;
  for (JobIndex job = 0; job < workload.jobs.size(); ++job) {
    const LoggedJob& logged = workload.jobs[job];
    starts.push_back({std::max(logged.started, logged.submitted), workload.home_of(job).value_or(0)});
    limits.push_back({logged.time_limit, logged.time_limit});
  }
  return measure(workload, starts, limits);
}

Metrics mean_of(std::span<const Metrics> runs) {
  const auto mean = [&]<class Value>(Value Metrics::*figure) {
    Value sum{};
    for (const Metrics& run : runs) sum += run.*figure;
    return sum / static_cast<std::uint32_t>(runs.size());
  };
  Metrics means{.jobs = mean(&Metrics::jobs),
                .mean_bounded_slowdown = mean(&Metrics::mean_bounded_slowdown),
                .mean_wait = mean(&Metrics::mean_wait),
                .weighted_mean_wait = mean(&Metrics::weighted_mean_wait),
                .opted_out_mean_wait = mean(&Metrics::opted_out_mean_wait),
                .total_wait = mean(&Metrics::total_wait),
                .max_wait = mean(&Metrics::max_wait),
                .mean_turnaround = mean(&Metrics::mean_turnaround),
                .accuracy = mean(&Metrics::accuracy),
                .weighted_accuracy = mean(&Metrics::weighted_accuracy),
                .coverage_90 = mean(&Metrics::coverage_90),
                .bound_90_over_runtime = mean(&Metrics::bound_90_over_runtime),
                .over_safe_limit = mean(&Metrics::over_safe_limit),
                .safe_over_own_limit = mean(&Metrics::safe_over_own_limit),
                .promotions = mean(&Metrics::promotions),
                .broken_promotions = mean(&Metrics::broken_promotions)};
  const double share = 1 / static_cast<double>(runs.size());
  for (const Metrics& run : runs) {
    for (std::size_t size = 0; size < kSizeNames.size(); ++size)
      add_share(means.by_size.at(size), run.by_size.at(size), share);
    for (const auto& [account, group] : run.by_account) add_share(means.by_account[account], group, share);
  }
  return means;
}

}  // namespace skelcast::simulator
