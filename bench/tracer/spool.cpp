// What a job loses to tracing on a private Slurm, with the spool well and with it hung on one node.
#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <queue>

#include "bench/tracer/launch.hpp"
#include "bench/tracer/tables.hpp"
#include "tests/cluster/harness/cluster.hpp"

namespace skelcast::tracer_bench {

void print_hung_spool() {
  using test::shell_word;
  constexpr int kRounds = 5;
  const test::Cluster cluster = test::Cluster::start("--set mode=shadow --node n1 --node n2");
  test::wait_until("job_submit marks jobs", [&] { return cluster.marks_jobs(); });
  // The daemon's probes would disturb the timing, so every job is marked first and the daemon then goes.
  std::queue<core::JobId> held;
  for (int round = 0; round < kRounds; ++round) {
    for (const char* options : {"--skelcast=off", "", ""}) {
      held.push(cluster.submit(
          "--hold -n2 -t5",
          fmt::format("TIMEFORMAT=%R; time for launch in {{1..12}}; do srun {} {} >/dev/null; done", options,
                      load("iprobe", 1))));
    }
  }
  cluster.control("stop skelcastd");

  const std::string serve = R"(setsid bindfs -f "$0" "$0" >/dev/null 2>&1 &
                               until mountpoint -q "$0"; do sleep 0.05; done; echo $!)";
  const std::string spool = shell_word(cluster.path("spool").string());
  const std::string server =
      cluster.control(fmt::format("run --host n2 bash -c {} {}", shell_word(serve), spool));
  const auto signal_server = [&](const char* signal) {
    cluster.control(fmt::format("run --host n2 bash -c 'kill -{} {}'", signal, server));
  };
  const auto time_next_job = [&] {
    const core::JobId job = held.front();
    held.pop();
    cluster.ask("scontrol release " + test::text(job));
    cluster.wait_for_end(job);
    return std::stod(cluster.output(job));
  };

  std::map<std::string, std::vector<double>> times;
  for (int round = 0; round < kRounds; ++round) {
    times["Untraced"].push_back(time_next_job());
    times["Traced"].push_back(time_next_job());
    signal_server("STOP");
    times["Traced, spool hung"].push_back(time_next_job());
    signal_server("CONT");
    test::wait_until("the traces arrive", [&] {
      const std::string count = cluster.ask("find " + spool + " -name rank-1.trace | wc -l", "root");
      return std::stoi(count) == 24 * (round + 1);
    });
  }
  fmt::print("| 12 launches | Median, s | Range, s |\n|---|---|---|\n");
  for (const auto& [name, seconds] : times) {
    const auto [fastest, slowest] = std::ranges::minmax(seconds);
    fmt::print("| {} | {:.2f} | {:.2f}-{:.2f} |\n", name, median(seconds), fastest, slowest);
  }
}

}  // namespace skelcast::tracer_bench
