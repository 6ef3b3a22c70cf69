#include "bench/service/busy_cluster.hpp"

#include <fmt/format.h>

#include <random>

namespace skelcast::bench {

using namespace std::chrono_literals;

void fill_the_nodes(const test::Cluster& cluster) {
  cluster.directory().write("job.sh", "#!/bin/bash\n#SBATCH -n2\ncd \"$HOME\"\nsrun lmp -in \"$1.in\"\n");
  cluster.wait_for_start(cluster.submit("-n4 -t 600", "sleep 36000"));
  cluster.control("set SchedulerParameters= interval=");
}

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

}  // namespace skelcast::bench
