// Only jobs that have to wait count. The baseline plays the same queue forward with every job taking its
// limit, as Slurm's own estimate does.
#include "bench/scheduling/starts.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "scheduling/queue_forecast.hpp"
#include "simulator/simulate.hpp"
#include "simulator/skelcast_policy.hpp"

namespace skelcast::bench {
namespace {

struct ForecastStart {
  simulator::JobIndex job;
  scheduling::TimeRange ours;
  core::Seconds by_limits;
};

std::vector<scheduling::JobForecast> forecast_by_limits(const scheduling::NodeMap& cluster,
                                                        scheduling::Jobs jobs,
                                                        std::optional<std::size_t> awaited) {
  std::vector<core::Prediction> limits(jobs.waiting.size());
  for (std::size_t index = 0; index < limits.size(); ++index) {
    limits[index].runtime = {jobs.waiting[index].request->time_limit};
    jobs.waiting[index].predictions = {&limits[index], 1};
  }
  for (scheduling::RunningJob& job : jobs.running) job.runtime = {job.time_limit};
  return scheduling::forecast_queue(cluster, jobs, {false, awaited});
}

double median_of(std::vector<double> values) {
  std::ranges::sort(values);
  return values.at(values.size() / 2);
}

}  // namespace

void print_start_errors(std::string_view name, const simulator::Workload& workload) {
  std::vector<ForecastStart> forecasts;
  const auto forecast = [&](const scheduling::NodeMap& cluster, const scheduling::Jobs& jobs,
                            core::Instant /*now*/) {
    // One arrival of each instant stands for the others.
    const auto found = std::ranges::find(jobs.waiting, core::Seconds{0}, &scheduling::WaitingJob::waited);
    if (found == jobs.waiting.end()) return;
    const auto index = static_cast<std::size_t>(found - jobs.waiting.begin());
    const auto ours = scheduling::forecast_queue(cluster, jobs, {true, index})[index].start;
    const auto theirs = forecast_by_limits(cluster, jobs, index)[index].start;
    if (ours && theirs) forecasts.push_back({core::raw(found->id), *ours, theirs->expected});
  };
  simulator::SkelcastPolicy policy{workload, {.after_arrival = forecast}};
  const simulator::Simulation simulation = simulator::simulate(workload, policy);

  std::vector<double> waits;
  std::vector<double> errors;
  std::vector<double> errors_by_limits;
  double earlier = 0;
  double later = 0;
  for (const auto& [job, ours, by_limits] : forecasts) {
    const core::Seconds wait = simulation.starts[job].time - workload.jobs[job].submitted;
    waits.push_back(wait.count());
    errors.push_back(std::chrono::abs(ours.expected - wait).count());
    errors_by_limits.push_back(std::chrono::abs(by_limits - wait).count());
    earlier += wait < ours.early - core::Seconds{1} ? 1 : 0;
    later += wait > ours.late + core::Seconds{1} ? 1 : 0;
  }
  const double percent = 100 / static_cast<double>(forecasts.size());
  fmt::print(
      "| Log | Jobs that waited | Median wait, s | Median error, s | From limits | Ratio | Earlier than the "
      "range | Within | Later |\n");
  fmt::print("| {} | {} | {:.0f} | {:.0f} | {:.0f} | {:.2f} | {:.0f}% | {:.0f}% | {:.0f}% |\n", name,
             forecasts.size(), median_of(waits), median_of(errors), median_of(errors_by_limits),
             median_of(errors) / median_of(errors_by_limits), percent * earlier,
             100 - percent * (earlier + later), percent * later);
}

}  // namespace skelcast::bench
