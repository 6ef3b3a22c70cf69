// Waits on real job logs against stock Slurm's, what each lever gives, the same with modelled node classes,
// and the speed of the simulator and of a placement pass. `bench-scheduling PART [LOG]` runs one part, on one
// log.
#include <fmt/format.h>

#include <algorithm>
#include <random>

#include "bench/scheduling/starts.hpp"
#include "scheduling/placement.hpp"
#include "simulator/catalogue.hpp"
#include "simulator/class_model.hpp"
#include "tests/support/places.hpp"

namespace skelcast::bench {
namespace {

using namespace simulator;

constexpr std::uint64_t kSeeds = 5;

struct PublicLog {
  std::string_view name;
  std::string_view file;
  /// Where the log does not state it.
  std::optional<std::uint32_t> processors;
};

constexpr std::array<PublicLog, 6> kLogs{{{"Mira", "job-logs/mira-2018.sacct.gz", 786'432},
                                          {"Theta", "job-logs/theta-2023.sacct.gz", 281'088},
                                          {"pozidriv", "job-logs/xdmod-pozidriv-2016.sacct.gz", 1159},
                                          {"KTH", "job-logs/KTH-SP2-1996-2.1-cln.swf.gz"},
                                          {"CTC", "job-logs/CTC-SP2-1996-3.1-cln.swf.gz"},
                                          {"BLUE", "job-logs/SDSC-BLUE-2000-4.2-cln.swf.gz"}}};

template <class Work>
core::Seconds time_of(Work work) {
  const auto start = std::chrono::steady_clock::now();
  work();
  return std::chrono::steady_clock::now() - start;
}

std::string waits_of(const Metrics& metrics) {
  return fmt::format("{:.1f} | {:.0f} | {:.0f}", metrics.mean_bounded_slowdown, metrics.mean_wait.count(),
                     metrics.max_wait / std::chrono::hours{1});
}

Metrics over_seeds(std::string_view policy, const Workload& workload) {
  std::vector<Metrics> runs;
  for (std::uint64_t seed = 1; seed <= kSeeds; ++seed)
    runs.push_back(policy_named(policy).run(shaken(workload, seed)));
  return mean_of(runs);
}

void print_waits(std::string_view name, Workload workload) {
  fmt::print(
      "| {} | Slowdown, `easy` | `skelcast` | Ratio | Mean wait | Weighted wait | Longest wait | Mean wait "
      "by size: {} |\n",
      name, fmt::join(kSizeNames, " | "));
  fmt::print("| --- | --- | --- | --- | --- | --- | --- | --- | --- | --- | --- |\n");
  for (const bool fair_share : {false, true}) {
    if (fair_share) workload.priority = kHeavyFairShare;
    const Metrics stock = over_seeds("easy", workload);
    const Metrics ours = over_seeds("skelcast", workload);
    fmt::print("| {} | {:.1f} | {:.1f} | {:.3f} | {:.2f} | {:.3f} | {:.2f} |",
               fair_share ? "Fair share" : "Order of arrival", stock.mean_bounded_slowdown,
               ours.mean_bounded_slowdown, ours.mean_bounded_slowdown / stock.mean_bounded_slowdown,
               ours.mean_wait / stock.mean_wait, ours.weighted_mean_wait / stock.weighted_mean_wait,
               ours.max_wait / stock.max_wait);
    for (std::size_t size = 0; size < kSizeNames.size(); ++size) {
      const core::Seconds before = stock.by_size.at(size).mean_wait;
      fmt::print(" {} |",
                 before.count() > 0 ? fmt::format("{:.2f}", ours.by_size.at(size).mean_wait / before) : "-");
    }
    fmt::print("\n");
  }
}

void print_levers(std::string_view name, const Workload& workload) {
  fmt::print("| {} | Slowdown | Mean wait, s | Longest, h |\n| --- | --- | --- | --- |\n", name);
  for (const NamedPolicy& policy : named_policies()) {
    if (policy.name != "placement-only")
      fmt::print("| `{}` | {} |\n", policy.name, waits_of(policy.run(workload)));
  }
}

void print_modelled(std::string_view name, const Workload& logged) {
  const Workload workload = with_modelled_classes(logged, {});
  fmt::print("| {}, modelled | Slowdown | Mean wait, s | Longest, h | Mean turnaround, s |\n", name);
  fmt::print("| --- | --- | --- | --- | --- |\n");
  for (const std::string_view policy :
       {"easy", "priority-only", "promotion-only", "placement-only", "skelcast"}) {
    const Metrics metrics = policy_named(policy).run(workload);
    fmt::print("| `{}` | {} | {:.0f} |\n", policy, waits_of(metrics), metrics.mean_turnaround.count());
  }
}

/// The log played several times in a row.
Workload repeated(const Workload& workload, int times) {
  const Duration span = workload.jobs.back().submitted - workload.jobs.front().submitted + Duration{1};
  Workload longer{.processors = workload.processors};
  for (int round = 0; round < times; ++round) {
    for (simulator::LoggedJob job : workload.jobs) {
      job.submitted += round * span;
      longer.jobs.push_back(job);
    }
  }
  return longer;
}

void print_simulator_speed(const std::filesystem::path& path) {
  Workload workload;
  const core::Seconds reading = time_of([&] { workload = prepare_workload(simulator::read_job_log(path)); });
  const Workload tenfold = repeated(workload, 10);
  fmt::print("Reading {} jobs takes {:.2f} s.\n\n", workload.jobs.size(), reading.count());
  fmt::print("| Policy | The log | Ten times its jobs | Ratio |\n| --- | --- | --- | --- |\n");
  for (const NamedPolicy& policy : named_policies()) {
    if (!policy.principal) continue;
    const core::Seconds once = time_of([&] { return policy.run(workload); });
    const core::Seconds longer = time_of([&] { return policy.run(tenfold); });
    fmt::print("| `{}` | {:.2f} s | {:.1f} s | {:.1f} |\n", policy.name, once.count(), longer.count(),
               longer / once);
  }
}

void print_placement_speed() {
  constexpr std::uint32_t kClasses = 4;
  constexpr int kRunningJobs = 2000;
  std::mt19937_64 random(1);
  const auto any_time = [&] { return core::Seconds{std::lognormal_distribution<double>(7, 1.5)(random)}; };
  std::vector<scheduling::ClassCapacity> classes;
  for (std::uint32_t id = 1; id <= kClasses; ++id) {
    classes.push_back({.id = core::NodeClassId{id}});
    for (int job = 0; job < kRunningJobs; ++job) classes.back().releases.push_back({any_time(), 16});
  }
  fmt::print("| Waiting jobs, on {} classes | One placement pass |\n| --- | --- |\n", kClasses);
  for (const std::size_t jobs : {1000, 10'000, 100'000}) {
    std::vector<scheduling::PlacementRequest> queue(jobs, {.time_limit = std::chrono::hours{24}});
    for (scheduling::PlacementRequest& request : queue) {
      const std::uint32_t processors = 1U << (random() % 10);
      for (const auto& capacity : classes) {
        request.options.push_back({capacity.id, processors, core::RuntimeDistribution{any_time(), 0.2, 0.3}});
      }
    }
    fmt::print("| {} | {:.1f} ms |\n", jobs,
               1000 * time_of([&] { return place_queue(classes, queue); }).count());
  }
}

int run_parts(std::string_view part, std::string_view only_log) {
  const auto wanted = [](std::string_view chosen, std::string_view name) {
    return chosen.empty() || chosen == name;
  };
  const auto is_wanted_log = [&](const PublicLog& log) { return wanted(only_log, log.name); };
  const bool known_part =
      wanted(part, "waits") || part == "levers" || part == "modelled" || part == "starts" || part == "speed";
  if (!known_part || std::ranges::none_of(kLogs, is_wanted_log)) {
    fmt::print(
        stderr,
        "usage: bench-scheduling [waits|levers|modelled|starts|speed [Mira|Theta|pozidriv|KTH|CTC|BLUE]]\n");
    return 2;
  }
  for (const PublicLog& log : kLogs) {
    const auto path = is_wanted_log(log) ? test::reference_data(log.file) : std::nullopt;
    if (!path) continue;
    const auto print_part = [&](std::string_view name, auto print) {
      if (!wanted(part, name)) return;
      print(log.name, prepare_workload(simulator::read_job_log(*path), {log.processors}));
      fmt::print("\n");
      std::fflush(stdout);
    };
    print_part("waits", print_waits);
    print_part("levers", print_levers);
    print_part("modelled", print_modelled);
    if (log.name == "Mira" || log.name == "Theta") print_part("starts", print_start_errors);
    if (wanted(part, "speed") && log.name == "BLUE") print_simulator_speed(*path);
  }
  if (wanted(part, "speed")) {
    fmt::print("\n");
    print_placement_speed();
  }
  return 0;
}

}  // namespace
}  // namespace skelcast::bench

int main(int argc, char** argv) {
  return skelcast::bench::run_parts(argc > 1 ? argv[1] : "", argc > 2 ? argv[2] : "");
}
