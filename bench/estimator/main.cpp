// The estimator's accuracy on real job logs beside two baselines, and its speed and memory with a long
// history. `bench-estimator accuracy` or `speed` runs one part.
#include <fmt/format.h>
#include <sys/resource.h>

#include <algorithm>
#include <random>

#include "estimator/estimator.hpp"
#include "simulator/catalogue.hpp"
#include "tests/support/places.hpp"

namespace skelcast::bench {
namespace {

using Clock = std::chrono::steady_clock;

void print_accuracy() {
  fmt::print(
      "| Log | Jobs | Users' limits | Last two | Skelcast | Weighted: limits | Skelcast | 90% bound holds | "
      "Bound over runtime | Over the safe limit | Safe limit over users' |\n");
  fmt::print("| --- | --- | --- | --- | --- | --- | --- | --- | --- | --- | --- |\n");
  const std::vector<std::pair<std::string, simulator::MachineSize>> logs{
      {"mira-2018.sacct.gz", {786'432}},
      {"theta-2023.sacct.gz", {281'088}},
      {"xdmod-pozidriv-2016.sacct.gz", {1159}},
      {"KTH-SP2-1996-2.1-cln.swf.gz", {}},
      {"CTC-SP2-1996-3.1-cln.swf.gz", {}},
      {"SDSC-BLUE-2000-4.2-cln.swf.gz", {}},
      {"sample_eagle_data.csv", {}}};
  for (const auto& [name, size] : logs) {
    const auto path = test::reference_data("job-logs/" + name);
    if (!path) continue;
    const simulator::Workload workload = simulator::prepare_workload(simulator::read_job_log(*path), size);
    const simulator::Metrics limits = simulator::policy_named("easy").run(workload);
    const double last_two = simulator::policy_named("easy++").run(workload).accuracy;
    const simulator::Metrics ours = simulator::policy_named("skelcast").run(workload);
    fmt::print(
        "| {} | {} | {:.3f} | {:.3f} | {:.3f} | {:.3f} | {:.3f} | {:.1f}% | {:.1f} | {:.2f}% | {:.2f} |\n",
        name, ours.jobs, limits.accuracy, last_two, ours.accuracy, limits.weighted_accuracy,
        ours.weighted_accuracy, 100 * ours.coverage_90, ours.bound_90_over_runtime,
        100 * ours.over_safe_limit, ours.safe_over_own_limit);
  }
  fmt::print("\n");
}

/// Users who each run a few programs at a few sizes, with a runtime that grows with the size.
class MadeUpSite {
 public:
  static constexpr std::uint32_t kUsers = 400;
  static constexpr std::uint32_t kPrograms = 8;
  static constexpr std::uint32_t kSizes = 6;

  core::JobFeatures any_job() { return job(draw(kUsers), draw(kPrograms), 1 + draw(kSizes)); }

  core::Outcome any_outcome() {
    core::Outcome outcome{.features = any_job(), .node_class = core::NodeClassId{1}};
    const double noise = std::lognormal_distribution<double>(0, 0.03)(random_);
    outcome.elapsed = core::Seconds{(20 + outcome.features.parameters[0].value) * noise};
    return outcome;
  }

  static core::JobFeatures job(std::uint32_t user, std::uint32_t program, std::uint32_t size) {
    const core::Digest application = core::Digest{}.with(program);
    return {.user = core::UserId{user},
            .work = {.submission = application.with(size).with("submission"),
                     .program = application,
                     .series = application.with("series"),
                     .case_key = application.with(size),
                     .checked = core::Instant{}},
            .parameters = {{"steps", 100.0 * size}},
            .processors = 16,
            .time_limit = std::chrono::hours{4}};
  }

 private:
  std::uint32_t draw(std::uint32_t count) { return static_cast<std::uint32_t>(random_() % count); }

  std::mt19937_64 random_{1};
};

double peak_mebibytes() {
  rusage usage{};
  getrusage(RUSAGE_SELF, &usage);
  return static_cast<double>(usage.ru_maxrss) / 1024;
}

template <class JobOfUser>
void print_prediction_time(std::string_view label, const estimator::Estimator& estimator, JobOfUser job_of) {
  std::vector<double> times;
  std::size_t answered = 0;
  for (std::uint32_t user = 0; user < MadeUpSite::kUsers; ++user) {
    const core::JobFeatures job = job_of(user);
    const auto start = Clock::now();
    const estimator::Estimate estimate = estimator.estimate(job, core::NodeClassId{1});
    times.push_back(std::chrono::duration<double, std::micro>(Clock::now() - start).count());
    if (estimate.prediction() != nullptr) ++answered;
  }
  std::ranges::sort(times);
  fmt::print("| {} | {} of {} | {:.1f} us | {:.1f} us |\n", label, answered, times.size(),
             times[times.size() / 2], times[times.size() * 99 / 100]);
}

void print_speed() {
  MadeUpSite site;
  estimator::Estimator estimator;
  fmt::print("| Jobs learnt | Runs kept | Peak memory | Learning, a job |\n| --- | --- | --- | --- |\n");
  int learnt = 0;
  for (const int total : {10'000, 100'000, 500'000, 1'000'000}) {
    const int added = total - learnt;
    const auto start = Clock::now();
    for (; learnt < total; ++learnt) estimator.observe(site.any_outcome());
    const std::chrono::duration<double, std::micro> each = (Clock::now() - start) / added;
    fmt::print("| {} | {} | {:.0f} MiB | {:.1f} us |\n", total, estimator.remembered_runs(), peak_mebibytes(),
               each.count());
  }

  fmt::print("\n| Prediction | Answered | Median | 99th percentile |\n| --- | --- | --- | --- |\n");
  const auto new_size = [](std::uint32_t user) { return MadeUpSite::job(user, 0, 2 * MadeUpSite::kSizes); };
  print_prediction_time("A repeat", estimator,
                        [](std::uint32_t user) { return MadeUpSite::job(user, 0, 1); });
  print_prediction_time("A new program, from similar jobs", estimator,
                        [](std::uint32_t user) { return MadeUpSite::job(user, MadeUpSite::kPrograms, 1); });
  print_prediction_time("A new size, fitting its scaling model", estimator, new_size);
  print_prediction_time("A new size, with the model cached", estimator, new_size);
  fmt::print("\n");
}

}  // namespace
}  // namespace skelcast::bench

int main(int argc, char** argv) {
  const std::string_view part = argc > 1 ? argv[1] : "";
  if (!part.empty() && part != "accuracy" && part != "speed") {
    fmt::print(stderr, "usage: bench-estimator [accuracy|speed]\n");
    return 2;
  }
  // Speed comes first, so that the peak memory is the estimator's and not that of a log.
  if (part != "accuracy") skelcast::bench::print_speed();
  if (part != "speed") skelcast::bench::print_accuracy();
}
