// site_factor/skelcast inside a real slurmctld.

#include <fmt/format.h>

#include <catch2/catch.hpp>
#include <thread>

#include "tests/plugins/scripted_daemon.hpp"

namespace skelcast::test::site_factor {
namespace {

int priority_of(const Cluster& cluster, core::JobId job) {
  return std::stoi(cluster.job(job).at("Priority"));
}

}  // namespace

TEST_CASE("a bonus moves a waiting job ahead, by exactly what priority/multifactor makes of it") {
  if (!can_run_site_factor()) return;
  const ScriptedDaemon daemon{
      "--set PriorityWeightAge=0 --set PriorityWeightPartition=1000 --conf 'PartitionName=other Nodes=ALL'"};
  const Cluster& cluster = daemon.cluster();
  daemon.publish();
  const core::JobId blocker = cluster.submit("-n4", "sleep 600");
  cluster.wait_for_start(blocker);
  const core::JobId older = cluster.submit("-n4", "sleep 600");
  const core::JobId favoured = cluster.submit("-n4 -p batch,other", "sleep 600");
  const core::JobId measured = cluster.submit("-n4 --nice=100", "sleep 600");
  const int before = priority_of(cluster, measured);

  daemon.publish({.jobs = {{.job = favoured, .site_factor = 7000}, {.job = measured, .site_factor = 50}}});
  wait_until("the bonus applies", [&] { return site_factor_of(cluster, measured) == 50; });

  CHECK(cluster.mark(favoured).site_factor == 7000);
  CHECK(priority_of(cluster, measured) == before + 50);
  // Any update makes Slurm work the priority out afresh.
  cluster.ask("scontrol update job " + text(measured) + " Name=renamed");
  CHECK(priority_of(cluster, measured) == before + 50);

  cluster.ask("scancel " + text(blocker));
  CHECK(cluster.wait_for_start(favoured).at("JobState") == "RUNNING");
  CHECK(cluster.job(older).at("JobState") == "PENDING");
}

TEST_CASE("bonuses lapse when the daemon stops or the mode changes, and what people set stays") {
  if (!can_run_site_factor()) return;
  const ScriptedDaemon daemon{"--set PriorityWeightAge=0"};
  const Cluster& cluster = daemon.cluster();
  daemon.publish();
  cluster.wait_for_start(cluster.submit("-n4", "sleep 600"));
  const core::JobId plain = cluster.submit("", "true");
  const core::JobId by_hand = cluster.submit("", "true");
  const core::JobId held = cluster.submit("--hold", "true");
  cluster.ask("scontrol update job " + text(by_hand) + " SiteFactor=42", "root");
  const core::Snapshot bonuses{.jobs = {{plain, 900}, {by_hand, 900}, {held, 900}}};
  const auto wait_for_factor = [&](int factor) {
    wait_until("the factor changes", [&] { return site_factor_of(cluster, plain) == factor; });
    CHECK(site_factor_of(cluster, by_hand) == 42);
    CHECK(priority_of(cluster, held) == 0);
  };

  daemon.publish(bonuses);
  wait_for_factor(900);
  cluster.control("set mode=shadow");
  wait_for_factor(0);
  cluster.control("set mode=active");
  wait_for_factor(900);

  cluster.control("stop slurmctld");
  std::filesystem::remove(daemon.snapshot_file());
  cluster.control("start slurmctld");
  wait_for_factor(0);

  core::Snapshot expiring = bonuses;
  daemon.publish(bonuses);
  wait_for_factor(900);
  expiring.expires = core::now() + std::chrono::seconds{2};
  daemon.write(expiring);
  wait_for_factor(0);
  CHECK(priority_of(cluster, plain) == 1);
}

TEST_CASE(
    "a narrowed job can still be updated after one of the nodes that it excludes has left the cluster") {
  if (!can_run_site_factor()) return;
  const ScriptedDaemon daemon{"--conf 'NodeName=spare CPUs=1 State=FUTURE'"};
  const Cluster& cluster = daemon.cluster();
  daemon.publish();
  const core::JobId job = cluster.submit("--hold", "true");
  narrow(cluster, job, "spare");
  cluster.control("stop slurmctld");
  output_of("sed -i /NodeName=spare/d " + shell_word(cluster.path("conf").string()));
  cluster.control("start slurmctld");

  wait_until("the job is widened", [&] { return cluster.job(job).at("ExcNodeList") == "(null)"; });
  cluster.ask("scontrol release " + text(job));
  CHECK(cluster.wait_for_end(job).at("JobState") == "COMPLETED");
}

TEST_CASE("slurmctld drops job_submit, and stops, while the snapshot's disk hangs") {
  if (!can_run_site_factor()) return;
  if (run("command -v bindfs").status != 0) return cannot_run("needs bindfs");
  const ScriptedDaemon daemon;
  const Cluster& cluster = daemon.cluster();
  daemon.publish();
  const std::string state = shell_word(daemon.snapshot_file().parent_path().string());
  const std::string disk = cluster.control(fmt::format(
      "run --host ctl sh -c {}",
      shell_word(fmt::format("setsid bindfs -f -o attr_timeout=0,entry_timeout=0 {0} {0} >/dev/null 2>&1 & "
                             "until mountpoint -q {0}; do sleep 0.1; done; kill -STOP $!; echo $!",
                             state))));
  std::this_thread::sleep_for(std::chrono::seconds{2});

  const std::string pid = "$(cat " + shell_word((cluster.path("root") / "slurmctld.pid").string()) + ")";
  // A thread that reads the snapshot may stay in the kernel after the rest of the process has ended.
  const auto is_running = [&] {
    return !cluster
                .control("run --host ctl sh -c " +
                         shell_word("grep -s 'State:.[RS]' /proc/" + pid + "/status || true"))
                .empty();
  };
  REQUIRE(is_running());

  output_of("sed -i /^JobSubmitPlugins=/d " + shell_word(cluster.path("conf").string()));
  cluster.ask("timeout 60 scontrol reconfigure && timeout 60 sbatch --hold --wrap true", "root");

  cluster.ask("timeout 20 scontrol shutdown slurmctld", "root");
  wait_until(
      "slurmctld has ended", [&] { return !is_running(); }, core::Seconds{30});
  cluster.control("run --host ctl kill -KILL " + disk);
}

}  // namespace skelcast::test::site_factor
