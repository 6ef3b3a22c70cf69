// The load that Skelcast puts on a real slurmctld: the rate of sbatch beside stock Slurm, and the time
// that users wait for answers. Both use Slurm's and Skelcast's default intervals, not the private cluster's.

#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "bench/service/busy_cluster.hpp"
#include "bench/service/parts.hpp"
#include "tests/cluster/harness/cluster.hpp"

namespace skelcast::bench {
namespace {

/// Jobs a second, timed on the login host so that entering the cluster is not counted.
double submit_jobs(const test::Cluster& cluster, int first, int count, int at_once, std::string_view user) {
  const std::string nanoseconds = cluster.ask(
      fmt::format(
          "jobs=$(for ((n = {0}; n < {0} + {1}; n++)); do echo -J case$((n % {2})) -t $((60 + n % 7 * 60)) "
          "job.sh $n; done); start=$(date +%s%N); xargs -L1 -P{3} sbatch -Q <<<\"$jobs\" && "
          "echo $(($(date +%s%N) - start))",
          first, count, kJobNames, at_once),
      user);
  return count / (std::stod(nanoseconds) * 1e-9);
}

std::string microseconds_in_slurmctld(const test::Cluster& cluster) {
  return cluster.ask(R"(sdiag | grep -oP 'REQUEST_SUBMIT_BATCH_JOB .*ave_time:\K\d+')", "root");
}

}  // namespace

void compare_sbatch_rates() {
  constexpr int kRounds = 101;
  constexpr int kJobsInRound = 20;
  if (!test::can_run_clusters()) return;
  const test::Cluster stock = test::Cluster::start("--stock");
  const test::Cluster skelcast = test::Cluster::start("");
  fill_the_nodes(stock);
  fill_the_nodes(skelcast);
  test::wait_until("job_submit marks jobs", [&] { return skelcast.marks_jobs(); });

  std::vector<double> stock_rates;
  std::vector<double> skelcast_rates;
  std::vector<double> percents;
  for (int round = 0; round < kRounds; ++round) {
    const auto rate_on = [&](const test::Cluster& cluster) {
      return submit_jobs(cluster, round * kJobsInRound, kJobsInRound, 1, test::kUser);
    };
    // Going first in turn cancels the machine's drift.
    if (round % 2 == 0) stock_rates.push_back(rate_on(stock));
    skelcast_rates.push_back(rate_on(skelcast));
    if (round % 2 != 0) stock_rates.push_back(rate_on(stock));
    percents.push_back(100 * skelcast_rates.back() / stock_rates.back());
  }
  fmt::print("| Serial sbatch | Jobs a second | Mean us in slurmctld | Share of stock (quartiles) |\n");
  fmt::print("| --- | --- | --- | --- |\n");
  fmt::print("| Stock Slurm | {:.0f} | {} | |\n", percentile(stock_rates, 0.5),
             microseconds_in_slurmctld(stock));
  fmt::print("| Skelcast active | {:.0f} | {} | {:.1f}% ({:.1f}-{:.1f}) |\n", percentile(skelcast_rates, 0.5),
             microseconds_in_slurmctld(skelcast), percentile(percents, 0.5), percentile(percents, 0.25),
             percentile(percents, 0.75));
}

void time_answers() {
  constexpr int kWaiting = 10'000;
  constexpr int kQuestions = 15;
  if (!test::can_run_clusters()) return;
  const test::Cluster cluster = test::Cluster::start("");
  fill_the_nodes(cluster);
  import_history(cluster);
  for (const std::string_view user : kAccounts)
    submit_jobs(cluster, 0, kWaiting / static_cast<int>(kAccounts.size()), 3, user);
  test::wait_until("the daemon sees every job",
                   [&] { return daemon_status(cluster).at("jobs").at("pending") >= kWaiting; });
  fmt::print("| With {} jobs waiting | Median ms | Worst ms |\n| --- | --: | --: |\n", kWaiting);
  for (const char* command :
       {"skelcast queue", "skelcast estimate -t 30 --wrap true", "squeue --me --start"}) {
    std::vector<double> milliseconds;
    milliseconds.reserve(kQuestions);
    for (int count = 0; count < kQuestions; ++count) {
      milliseconds.push_back(std::stod(cluster.ask(fmt::format(
          "sleep 0.3; start=$(date +%s%N); {} >/dev/null && echo $((($(date +%s%N) - start) / 1000000))",
          command))));
    }
    fmt::print("| `{}` | {:.0f} | {:.0f} |\n", command, percentile(milliseconds, 0.5),
               percentile(milliseconds, 1));
  }
}

}  // namespace skelcast::bench
