#include "simulator/gain.hpp"

#include <algorithm>

#include "simulator/catalogue.hpp"
#include "simulator/skelcast_policy.hpp"

namespace skelcast::simulator {
namespace {

constexpr double kLeastShareWithinClasses = 0.9;

bool lies_in_a_class(const RanJob& ran, const Site& site) {
  return ran.ran_on && ran.job.processors <= site.class_processors.at(*ran.ran_on);
}

/// Ranks wait for the slowest of their nodes, so a job that spanned classes ran as it would have on that one.
void take_for_slowest_class(RanJob& ran, const Site& site) {
  for (ClassIndex index = 0; index < ran.by_class.size(); ++index) {
    const std::optional<core::RuntimeDistribution>& there = ran.by_class[index];
    if (!there || ran.job.processors > site.class_processors.at(index) ||
        (ran.ran_on && there->median <= ran.predicted->median))
      continue;
    ran.ran_on = index;
    ran.predicted = there;
  }
}

bool keeps_to_classes(std::span<const RanJob> jobs, const Site& site) {
  double all = 0;
  double within = 0;
  for (const RanJob& ran : jobs) {
    const double size = ran.job.processors * core::Seconds{ran.job.elapsed}.count();
    all += size;
    within += lies_in_a_class(ran, site) ? size : 0;
  }
  return site.class_processors.size() > 1 && within >= kLeastShareWithinClasses * all;
}

ModelledRun run_on(ClassIndex node_class, const RanJob& ran, const Site& site) {
  if (node_class == ran.ran_on) return {ran.job.elapsed, ran.predicted};
  const std::optional<core::RuntimeDistribution>& there = ran.by_class.at(node_class);
  if (!there || !ran.predicted || ran.job.processors > site.class_processors[node_class])
    return {.is_allowed = false};
  const auto elapsed =
      std::chrono::round<Duration>(ran.job.elapsed * (there->median / ran.predicted->median));
  return {std::clamp(elapsed, Duration{1}, ran.job.time_limit), there};
}

Workload workload_of(std::span<const RanJob> jobs, const Site& site, bool has_classes) {
  Workload workload{.processors = site.processors, .priority = site.priority};
  for (const std::uint32_t processors : has_classes ? site.class_processors : std::vector{site.processors})
    workload.class_sizes.push_back({processors});
  workload.classes = static_cast<std::uint32_t>(workload.class_sizes.size());
  for (const RanJob& ran : jobs) {
    workload.jobs.push_back(ran.job);
    for (ClassIndex node_class = 0; node_class < workload.classes; ++node_class)
      workload.modelled.push_back(has_classes ? run_on(node_class, ran, site)
                                              : ModelledRun{ran.job.elapsed, ran.predicted});
  }
  return workload;
}

}  // namespace

std::optional<Gain> replay_gain(std::vector<RanJob> jobs, const Site& site) {
  Duration longest{1};
  for (const RanJob& ran : jobs) longest = std::max({longest, ran.job.time_limit, ran.job.elapsed});
  for (RanJob& ran : jobs) {
    if (ran.job.time_limit <= Duration{0}) ran.job.time_limit = longest;
    ran.job.elapsed = std::clamp(ran.job.elapsed, Duration{1}, ran.job.time_limit);
    if (!ran.ran_on) take_for_slowest_class(ran, site);
  }
  Gain gain{.has_classes = keeps_to_classes(jobs, site)};
  gain.left_out = std::erase_if(jobs, [&](const RanJob& ran) {
    return ran.job.processors == 0 ||
           (gain.has_classes ? !lies_in_a_class(ran, site) : ran.job.processors > site.processors);
  });
  if (jobs.empty()) return std::nullopt;
  std::ranges::stable_sort(jobs, {}, [](const RanJob& ran) { return ran.job.submitted; });

  const Workload workload = workload_of(jobs, site, gain.has_classes);
  const Simulation without = simulate(workload, *policy_named("easy").make(workload, site.settings));
  SkelcastPolicy policy{workload, {site.settings, Predictor::recorded}};
  const Simulation with = simulate(workload, policy);

  std::vector<Start> starts;
  std::vector<Forecast> limits;
  for (std::size_t index = 0; index < jobs.size(); ++index) {
    const LoggedJob& job = jobs[index].job;
    starts.push_back({std::max(job.started, job.submitted), gain.has_classes ? *jobs[index].ran_on : 0});
    limits.push_back({job.time_limit, job.time_limit});
    const core::Seconds sooner = without.starts[index].time - with.starts[index].time;
    for (WaitChange* group : {&gain.all, &gain.by_size.at(size_group(job.processors, site.processors)),
                              &gain.by_account[job.account]}) {
      ++group->jobs;
      group->without += without.starts[index].time - job.submitted;
      (sooner.count() > 0 ? group->saved : group->lost) += std::chrono::abs(sooner);
    }
  }
  gain.happened = measure(workload, starts, limits);
  gain.without = without.metrics;
  gain.with = with.metrics;
  return gain;
}

}  // namespace skelcast::simulator
