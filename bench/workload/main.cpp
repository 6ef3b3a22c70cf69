// One mixed workload of real MPI jobs on the private cluster, under stock Slurm and under Skelcast, beside
// the simulator's forecast for it.
//
// Skelcast first sees each kind of job run twice, as it would have at a site. Probes come out of the
// same nodes, and any that run during the workload count against it.

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <random>
#include <sstream>
#include <thread>

#include "tests/cluster/harness/explain.hpp"

namespace skelcast::test {
namespace {

struct JobKind {
  const char* name;
  const char* input;
  int steps;
  int tasks;
  std::size_t in_dozen;
};

/// Everybody asks for the same generous limit, as people do.
constexpr int kLimitMinutes = 30;
constexpr std::array kKinds{JobKind{"long-rod", "rod.lmp", 1200, 2, 2},
                            JobKind{"film", "film.lmp", 600, 2, 3},
                            JobKind{"short-rod", "rod.lmp", 150, 2, 7}};
constexpr int kEarlierRuns = 2;
constexpr std::chrono::seconds kBetweenArrivals{1};
constexpr core::Seconds kPatience{900};

struct Ran {
  const JobKind* kind = nullptr;
  long submitted = 0;
  long started = 0;
  long ended = 0;
  std::string state;
};

core::JobId submit(const Cluster& cluster, const JobKind& kind) {
  return cluster.submit(fmt::format("-J {} -n{} -t {}", kind.name, kind.tasks, kLimitMinutes),
                        fmt::format("srun lmp -in {} -var steps {} -log none",
                                    source_path("examples").string() + "/" + kind.input, kind.steps));
}

void wait_for_empty_queue(const Cluster& cluster) {
  const auto is_empty = [&] {
    std::this_thread::sleep_for(std::chrono::seconds{2});
    return cluster.ask("squeue -h").empty();
  };
  wait_until("the queue is empty", is_empty, kPatience);
}

void run_each_kind_before(const Cluster& cluster) {
  for (const JobKind& kind : kKinds) {
    for (int run = 0; run < kEarlierRuns; ++run) {
      const core::JobId job = submit(cluster, kind);
      wait_for_empty_queue(cluster);
      const auto is_probed = [](const auto& record) {
        return count_with(record.at("actions"), "kind", "probe") == 2;
      };
      if (run == 0) wait_for_record(cluster, job, "its skeleton is probed", is_probed);
    }
  }
}

std::vector<Ran> run_workload(const Cluster& cluster, std::size_t dozens) {
  std::vector<Ran> jobs;
  for (const JobKind& kind : kKinds) jobs.insert(jobs.end(), dozens * kind.in_dozen, {&kind});
  std::ranges::shuffle(jobs, std::mt19937{1});
  std::vector<core::JobId> ids;
  for (const Ran& job : jobs) {
    ids.push_back(submit(cluster, *job.kind));
    std::this_thread::sleep_for(kBetweenArrivals);
  }
  wait_for_empty_queue(cluster);
  for (std::size_t index = 0; index < jobs.size(); ++index) {
    std::istringstream fields{
        cluster.ask("SLURM_TIME_FORMAT=%s squeue -h -t all -o '%V %S %e %T' -j " + text(ids[index]))};
    fields >> jobs[index].submitted >> jobs[index].started >> jobs[index].ended >> jobs[index].state;
  }
  return jobs;
}

template <class Measure>
double mean_of(const std::vector<Ran>& jobs, const Measure& measure) {
  double sum = 0;
  for (const Ran& job : jobs) sum += static_cast<double>(measure(job));
  return sum / static_cast<double>(jobs.size());
}

/// The simulator's mean turnaround for the stock run, replayed as a log on one pool of processors. The
/// workload is repeated a day apart, and the first copy only gives the estimator its history.
double forecast_turnaround(const std::vector<Ran>& stock, const std::string& policy) {
  constexpr long kDay = 86400;
  const TemporaryDirectory directory;
  const auto total_wait = [&](int copies) {
    std::string log;
    int number = 0;
    for (int copy = 0; copy < copies; ++copy) {
      for (const Ran& job : stock) {
        log += fmt::format("{0} {1} 0 {2} {3} -1 -1 {3} {4} -1 1 1 1 {5} 1 1 -1 -1\n", ++number,
                           copy * kDay + job.submitted - stock.front().submitted, job.ended - job.started,
                           job.kind->tasks, kLimitMinutes * 60, job.kind - kKinds.data() + 1);
      }
    }
    const auto result =
        nlohmann::json::parse(output_of(fmt::format("skelcast simulate {} --processors 4 --policy {} --json",
                                                    directory.write("log.swf", log).string(), policy)));
    return result.at("mean_wait_seconds").get<double>() * number;
  };
  const double wait = (total_wait(2) - total_wait(1)) / static_cast<double>(stock.size());
  return wait + mean_of(stock, [](const Ran& job) { return job.ended - job.started; });
}

void print_row(const char* name, const std::vector<Ran>& jobs, double forecast) {
  fmt::print("| {} | {:.1f} | {:.1f} | {:.1f} | {} of {} | {:.1f} |\n", name,
             mean_of(jobs, [](const Ran& job) { return job.ended - job.submitted; }),
             mean_of(jobs, [](const Ran& job) { return job.started - job.submitted; }),
             mean_of(jobs, [](const Ran& job) { return job.ended - job.started; }),
             std::ranges::count(jobs, "COMPLETED", &Ran::state), jobs.size(), forecast);
}

}  // namespace
}  // namespace skelcast::test

/// The one argument, if any, is the workload's size in dozens of jobs.
int main(int argc, char** argv) {
  using namespace skelcast::test;
  const std::size_t dozens = argc > 1 ? std::strtoul(argv[1], nullptr, 10) : 2;
  if (dozens < 1 || dozens > 4) {
    fmt::print(stderr, "usage: scripts/bench workload [DOZENS], from 1 to 4\n");
    return 2;
  }
  if (!can_run_clusters()) return 1;
  const std::vector<Ran> stock = run_workload(Cluster::start("--stock"), dozens);
  const Cluster cluster = Cluster::start("");
  run_each_kind_before(cluster);
  const std::vector<Ran> steered = run_workload(cluster, dozens);

  fmt::print("| Emulated nodes | Turnaround, s | Wait, s | Run, s | Completed | Simulated turnaround, s |\n");
  fmt::print("| --- | --- | --- | --- | --- | --- |\n");
  print_row("Stock Slurm", stock, forecast_turnaround(stock, "easy"));
  print_row("Skelcast", steered, forecast_turnaround(stock, "skelcast"));
}
