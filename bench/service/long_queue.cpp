// The daemon's work with 100,000 waiting jobs, and with 10,000 busy nodes: its passes, its memory,
// slurmctld's locks, and a burst on top.

#include <fmt/format.h>

#include <sstream>
#include <thread>

#include "bench/service/busy_cluster.hpp"
#include "bench/service/parts.hpp"

namespace skelcast::bench {
namespace {

using namespace std::chrono_literals;

constexpr int kChanged = 100;
constexpr int kBurst = 2000;

struct Load {
  int waiting = 0;
  /// Each on a node of its own, beside the job that fills the real nodes.
  int running = 0;
};

/// Prints when each job was submitted, and then the count of predicted jobs over time.
constexpr const char* kBurstScript = R"(
predicted() { skelcast status --json | grep -m1 -oP '"predicted": *\K\d+'; }
before=$(predicted)
for ((seen = 0; seen < $1 && SECONDS < 300; )); do
  sleep 0.25; seen=$(($(predicted) - before)); echo $EPOCHREALTIME $seen
done >seen &
for ((n = 0; n < $1; n++)); do
  sbatch -Q -J case$((n % 20)) -n2 -t 90 --wrap "srun lmp -in burst$n.in" || exit; echo $EPOCHREALTIME
done
wait; cat seen
)";

void submit_for_all_users(const test::Cluster& cluster, int first, int count) {
  const int each = count / static_cast<int>(kAccounts.size());
  for (std::size_t user = 0; user < kAccounts.size(); ++user)
    cluster.ask(fmt::format("./submitter {} {}", first + user * each, each), kAccounts.at(user));
}

void fill_the_queue(const test::Cluster& cluster, Load load) {
  std::filesystem::copy_file(test::built_path("bench/service/submitter"), cluster.directory() / "submitter");
  submit_for_all_users(cluster, load.waiting, load.running);
  const auto none_waits = [&] { return cluster.ask("sleep 2; squeue -h -t pending | wc -l", "root") == "0"; };
  test::wait_until("the first jobs have started", none_waits, 10min);
  // Filling it is not what is measured.
  cluster.control("set SchedulerParameters=defer interval=1s");
  submit_for_all_users(cluster, 0, load.waiting);
  test::wait_until(
      "every job is predicted",
      [&] {
        std::this_thread::sleep_for(3s);
        const nlohmann::json status = daemon_status(cluster);
        fmt::print(stderr, "{} in {:.2f} s\n", status.at("jobs").dump(),
                   status.at("last_pass_seconds").get<double>());
        return status.at("jobs").at("predicted") >= load.waiting + load.running;
      },
      20min);
  cluster.control("set SchedulerParameters= interval=");
  std::this_thread::sleep_for(30s);
}

/// All the time that slurmctld spent on root's calls, which is more than it held locks for them.
double seconds_in_calls(const test::Cluster& cluster) {
  return 1e-6 * std::stod(cluster.ask(R"(sdiag | grep -oP '^\s*root .*total_time:\K\d+')", "root"));
}

void time_passes(const test::Cluster& cluster, int waiting) {
  constexpr int kPasses = 18;
  // Near the end of the first user's jobs, and so well behind the head of the queue.
  const int first = std::stoi(cluster.ask("sbatch --parsable -H --wrap true")) - waiting +
                    waiting / static_cast<int>(kAccounts.size()) - (kPasses + 1) * kChanged;
  nlohmann::json status = daemon_status(cluster);
  const double locked_before = status.at("plugin_lock_seconds").get<double>();
  const double calls_before = seconds_in_calls(cluster);
  const auto start = std::chrono::steady_clock::now();
  std::vector<double> milliseconds;
  std::vector<double> listings;
  for (int pass = 0; pass < kPasses; ++pass) {
    const int from = first + pass * kChanged;
    cluster.ask(fmt::format("scontrol update TimeLimit=45 job=$(seq -s, {} {})", from, from + kChanged - 1),
                kAccounts.front());
    const auto passes = status.at("passes").get<std::uint64_t>();
    test::wait_until("the daemon makes a pass", [&] {
      // Asking takes a core for a while, which would otherwise slow the pass that it asks about.
      std::this_thread::sleep_for(1s);
      return (status = daemon_status(cluster)).at("passes") > passes;
    });
    milliseconds.push_back(1000 * status.at("last_pass_seconds").get<double>());
    listings.push_back(1000 * status.at("last_listing_seconds").get<double>());
  }
  const double percent = 100 / core::Seconds{std::chrono::steady_clock::now() - start}.count();
  fmt::print("| A pass with {} changed jobs: median, worst | {:.0f} ms, {:.0f} ms |\n", kChanged,
             percentile(milliseconds, 0.5), percentile(milliseconds, 1));
  fmt::print("| Its listing: median, worst | {:.0f} ms, {:.0f} ms |\n", percentile(listings, 0.5),
             percentile(listings, 1));
  fmt::print("| The plugin in slurmctld's locks | {:.2f}% |\n",
             percent * (status.at("plugin_lock_seconds").get<double>() - locked_before));
  fmt::print("| slurmctld in the daemon's calls, with their waits for locks | {:.2f}% |\n",
             percent * (seconds_in_calls(cluster) - calls_before));
}

void time_burst(const test::Cluster& cluster) {
  cluster.directory().write("burst.sh", kBurstScript);
  std::istringstream printed{cluster.ask(fmt::format("LC_ALL=C bash burst.sh {}", kBurst))};
  std::vector<double> submitted(kBurst);
  for (double& time : submitted) printed >> time;
  std::vector<double> delays;
  double time = 0;
  for (std::size_t seen = 0; printed >> time >> seen;) {
    while (delays.size() < std::min(seen, submitted.size()))
      delays.push_back(time - submitted[delays.size()]);
  }
  delays.resize(kBurst, HUGE_VAL);
  fmt::print("| Until a prediction, for {} scripts in {:.0f} s: median, 99% | {:.1f} s, {:.1f} s |\n", kBurst,
             submitted.back() - submitted.front(), percentile(delays, 0.5), percentile(delays, 0.99));
}

void measure(const test::Cluster& cluster, Load load) {
  import_history(cluster);
  fill_the_queue(cluster, load);
  fmt::print("| With {} jobs waiting, and {} more running | |\n| --- | --: |\n", load.waiting, load.running);
  time_passes(cluster, load.waiting);
  time_burst(cluster);
  fmt::print("| The daemon's peak memory; its heap at the end | {} MiB; {} MiB |\n",
             cluster.daemon_memory_kib("VmHWM") / 1024, cluster.daemon_memory_kib("RssAnon") / 1024);
  for (const char* command : {"skelcast estimate -t 30 --wrap true", "squeue"}) {
    fmt::print(
        "| One `{}` | {} ms |\n", command,
        cluster.ask(fmt::format(
            "start=$(date +%s%N); {} >/dev/null && echo $((($(date +%s%N) - start) / 1000000))", command)));
  }
}

}  // namespace

void load_the_queue() {
  if (!test::can_run_clusters()) return;
  const test::Cluster cluster = test::Cluster::start("--set MaxJobCount=200000");
  fill_the_nodes(cluster);
  measure(cluster, {.waiting = 100'000});
}

void load_many_nodes() {
  constexpr int kNodes = 10'000;
  if (!test::can_run_clusters()) return;
  // Cloud nodes that never finish booting need no slurmd, and Slurm counts their jobs as running. Their
  // addresses are the controller's own, since slurmctld stalls on names that do not resolve.
  const test::Cluster cluster = test::Cluster::start(fmt::format(
      "--set PrivateData=cloud --set SuspendProgram=/bin/true --set ResumeProgram=/bin/true "
      "--set SuspendTime=36000 --set ResumeTimeout=36000 --set ResumeRate=0 --set SlurmdTimeout=0 "
      "--conf 'NodeName=c[1-{}] NodeAddr=127.0.[1-{}].[1-250] CPUs=2 RealMemory=4096 Weight=2 State=CLOUD'",
      kNodes, kNodes / 250));
  fill_the_nodes(cluster);
  cluster.ask(fmt::format("skelcast nodes pin old 'c[1-{}]' && skelcast nodes pin new 'c[{}-{}]'", kNodes / 2,
                          kNodes / 2 + 1, kNodes),
              "root");
  measure(cluster, {.waiting = kNodes, .running = kNodes});
}

}  // namespace skelcast::bench
