// The load that Skelcast puts on a real slurmctld: the rate of sbatch beside stock Slurm, and the daemon's
// work with a long queue. Both use Slurm's and Skelcast's default intervals, not the private cluster's.

#include <fmt/format.h>

#include <array>
#include <nlohmann/json.hpp>
#include <random>
#include <thread>

#include "bench/service/parts.hpp"
#include "tests/cluster/harness/cluster.hpp"

namespace skelcast::bench {
namespace {

using namespace std::chrono_literals;

constexpr std::array<std::string_view, 5> kAccounts{"nobody", "games", "man", "lp", "mail"};
constexpr int kJobNames = 20;

/// Takes every node, so that what is submitted afterwards waits, as on a busy cluster.
void fill_the_nodes(const test::Cluster& cluster) {
  cluster.directory().write("job.sh", "#!/bin/bash\n#SBATCH -n2\ncd \"$HOME\"\nsrun lmp -in \"$1.in\"\n");
  cluster.wait_for_start(cluster.submit("-n4 -t 600", "sleep 36000"));
  cluster.control("set SchedulerParameters= interval=");
}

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

/// Gives every user and job name a past, so that the daemon has a prediction to make for each job.
void import_history(const test::Cluster& cluster) {
  constexpr int kPastJobs = 2000;
  std::mt19937 random{1};
  std::lognormal_distribution<double> noise{0, 0.2};
  std::string log = "JobID|User|Partition|Submit|Start|Elapsed|Timelimit|NCPUS|NNodes|State|JobName\n";
  for (int job = 0; job < kPastJobs; ++job) {
    const int name = job / static_cast<int>(kAccounts.size()) % kJobNames;
    log += fmt::format("{0}|{1}|batch|{2}|{2}|{3}|04:00:00|2|2|COMPLETED|case{4}\n", job + 1,
                       kAccounts.at(job % kAccounts.size()),
                       core::format_instant(core::now() - 30 * 24h + job * 10min),
                       core::format_duration(core::Seconds{120 * (name + 1) * noise(random)}), name);
  }
  cluster.directory().write("past.txt", log);
  cluster.ask("skelcast history import past.txt", "root");
}

nlohmann::json daemon_status(const test::Cluster& cluster) {
  return nlohmann::json::parse(cluster.ask("skelcast status --json", "root"));
}

void watch_passes(const test::Cluster& cluster, int pending) {
  constexpr std::size_t kPasses = 15;
  nlohmann::json status;
  test::wait_until("the daemon sees every job", [&] {
    status = daemon_status(cluster);
    return status.at("jobs").at("pending") >= pending;
  });
  const auto first_calls = status.at("slurm_calls").get<double>();
  const auto start = std::chrono::steady_clock::now();
  std::vector<double> milliseconds;
  std::vector<double> listing_milliseconds;
  while (milliseconds.size() < kPasses) {
    const auto passes = status.at("passes").get<std::uint64_t>();
    test::wait_until("the daemon makes a pass", [&] {
      // Asking takes a core for a while, which would otherwise slow the pass that it asks about.
      std::this_thread::sleep_for(2s);
      status = daemon_status(cluster);
      return status.at("passes") > passes;
    });
    milliseconds.push_back(1000 * status.at("last_pass_seconds").get<double>());
    listing_milliseconds.push_back(1000 * status.at("last_listing_seconds").get<double>());
  }
  const core::Seconds watched = std::chrono::steady_clock::now() - start;
  const std::string squeue_ms =
      cluster.ask("start=$(date +%s%N); squeue >/dev/null; echo $((($(date +%s%N) - start) / 1000000))");
  fmt::print("| {} | {} | {:.0f} | {:.0f} | {:.0f} | {} | {:.0f} | {:.1f} |\n", pending,
             status.at("jobs").at("predicted").get<int>(), percentile(milliseconds, 0.5),
             percentile(milliseconds, 1), percentile(listing_milliseconds, 0.5), squeue_ms,
             cluster.daemon_memory_kib("VmHWM") / 1024.0,
             (status.at("slurm_calls").get<double>() - first_calls) / watched.count());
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

void load_the_queue() {
  if (!test::can_run_clusters()) return;
  const test::Cluster cluster = test::Cluster::start("");
  fill_the_nodes(cluster);
  import_history(cluster);
  fmt::print(
      "| Pending jobs | Predicted | Median pass ms | Worst pass ms | Of which listing ms | One squeue ms | "
      "Daemon's peak MiB "
      "| Calls to slurmctld a second |\n| --- | --- | --- | --- | --- | --- | --- | --- |\n");
  int submitted = 0;
  for (const int pending : {1000, 10'000}) {
    const int each = (pending - submitted) / static_cast<int>(kAccounts.size());
    for (const std::string_view user : kAccounts) submit_jobs(cluster, submitted, each, 3, user);
    submitted = pending;
    watch_passes(cluster, pending);
  }
  // At the default rate of calls, reading every script would take a quarter of an hour.
  cluster.control("set rpc_rate=1000");
  test::wait_until(
      "every job is predicted",
      [&] {
        std::this_thread::sleep_for(2s);
        return daemon_status(cluster).at("jobs").at("predicted") >= submitted;
      },
      10min);
  cluster.control("set rpc_rate=");
  watch_passes(cluster, submitted);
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
