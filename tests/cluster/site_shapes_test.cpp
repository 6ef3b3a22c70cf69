// Clusters that are put together otherwise than the shared one.

#include <fmt/format.h>

#include <catch2/catch.hpp>

#include "core/job_index.hpp"
#include "tests/cluster/harness/explain.hpp"

namespace skelcast::test::site_shapes {
namespace {

using nlohmann::json;

json status_of(const Cluster& cluster) {
  return json::parse(cluster.run("skelcast status --json", "root").out);
}

int factor_of(const Cluster& cluster, core::JobId job) { return cluster.mark(job).site_factor; }

}  // namespace

TEST_CASE(
    "configless and dynamic nodes are watched, a sleeping one is not woken, and a deleted one is let go") {
  if (!can_run_clusters()) return;
  const Cluster cluster = Cluster::start(
      "--node n1,configless --node n2,dynamic --node n3 --set SuspendProgram=/bin/true --set "
      "ResumeProgram=/bin/true "
      "--set SuspendTime=3600 --set SuspendTimeout=1");
  const auto state_of_n3 = [&] { return cluster.ask("sinfo -h -n n3 -o %t"); };
  cluster.ask("scontrol update NodeName=n3 State=POWER_DOWN", "root");
  wait_until("n3 sleeps", [&] { return state_of_n3() == "idle~"; });
  wait_until("job_submit marks jobs", [&] { return cluster.marks_jobs(); });

  for (const std::string node : {"n1", "n2"}) {
    const std::string script =
        fmt::format("skelcast status >/dev/null && perl -e '1 while (times)[0] < 1.5' {}", node);
    wait_for_outcome(cluster, cluster.submit("-t 5 -w " + node, script));
  }
  CHECK(json::parse(cluster.ask("skelcast cache list --json")).at("skeletons").size() == 2);
  wait_until("they are probed", [&] {
    const json probes = status_of(cluster).at("probes");
    return probes.at("finished") >= 1 && probes.at("running") == 0 &&
           cluster.ask("squeue -h", "root").empty();
  });
  CHECK(state_of_n3() == "idle~");

  const core::JobId held = cluster.submit("-t 5 --hold -x n3", "true");
  wait_until("n2 is deleted", [&] { return cluster.run("scontrol delete NodeName=n2", "root").status == 0; });
  let_passes_go_by(cluster);
  CHECK(status_of(cluster).at("trouble") == nullptr);
  cluster.ask("scontrol release " + text(held));
  CHECK(cluster.wait_for_end(held).at("JobState") == "COMPLETED");
}

TEST_CASE("in a federation Skelcast says that it only watches, and steers no job") {
  if (!can_run_clusters()) return;
  const Cluster cluster = Cluster::start("--site --node n1 --set PriorityWeightAge=604800");
  wait_until("job_submit marks jobs", [&] { return cluster.marks_jobs(); });
  const core::JobId before = cluster.submit("-t 5 --hold", "true");
  wait_until("the job has a bonus", [&] { return factor_of(cluster, before) > 0; });

  cluster.control("run --host ctl sacctmgr -i add federation both clusters=private");
  wait_until("it is taken back", [&] { return factor_of(cluster, before) == 0; });
  const json status = status_of(cluster);
  CHECK(status.at("mode") == "shadow");
  CHECK_THAT(status.at("trouble").get<std::string>(), Catch::Contains("federation"));
  const core::JobId job = cluster.submit("-t 5", "perl -e '1 while (times)[0] < 1.5'");
  CHECK(count_with(wait_for_outcome(cluster, job).at("actions"), "applied", true) <= 1);
  CHECK(factor_of(cluster, job) == 0);
  wait_until("it is probed", [&] { return status_of(cluster).at("probes").at("finished") >= 1; });
}

TEST_CASE("every job of a long queue is read without a call, ranked, and followed to its end") {
  if (!can_run_site_factor()) return;
  const Cluster cluster = Cluster::start("--node n1 --set SchedulerParameters=");
  wait_until("job_submit marks jobs", [&] { return cluster.marks_jobs(); });
  const std::size_t jobs = core::kLongQueue + 200;
  cluster.ask(fmt::format("seq {} | xargs -P2 -I@ sbatch -Q -H -t 5 --wrap 'sleep 0.@'", jobs - 1));
  wait_until("the plugin writes its index", [&] { return exists(cluster.path("state") / "slurmctld/jobs"); });
  const core::JobId last = cluster.submit("-t 5 --hold", "echo last");
  wait_until("all have a bonus", [&] {
    return cluster.ask("squeue -h -O admin_comment:200 | grep -c 'factor=[1-9]' || true") ==
           std::to_string(jobs);
  });
  CHECK(status_of(cluster).at("jobs").at("pending") == jobs);
  CHECK(cluster.ask("sdiag | grep -c REQUEST_BATCH_SCRIPT || true", "root") == "0");

  let_passes_go_by(cluster);
  const int factor = factor_of(cluster, last);
  cluster.ask("scontrol update TimeLimit=5000 job=" + text(last), "root");
  wait_until("a longer limit lowers it", [&] { return factor_of(cluster, last) < factor; });
  cluster.ask("scontrol release " + text(last));
  wait_for_outcome(cluster, last);
  cluster.control("stop skelcastd");
  wait_until("the bonuses are taken back", [&] {
    return cluster.ask("squeue -h -O admin_comment:200 | grep -c 'factor=[1-9]' || true") == "0";
  });
}

}  // namespace skelcast::test::site_shapes
