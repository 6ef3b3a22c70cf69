// Nobody pays for Skelcast: not with their place, their running job, their limits or their privacy.

#include <fmt/format.h>

#include <catch2/catch.hpp>

#include "tests/cluster/harness/explain.hpp"

namespace skelcast::test::fairness {

TEST_CASE("an array, a container job and an opted-out job are not overtaken by known jobs with long limits") {
  if (!can_run_clusters()) return;
  const Cluster cluster = Cluster::shared();
  // With one owner and one node, fair share has no say and the jobs start one by one.
  constexpr std::string_view kOwner = "lp";
  const auto submit = [&](const std::string& options, const std::string& launcher = "") {
    return cluster.submit("-n1 -x 'n[2-4]' " + options, launcher + "echo $SLURM_JOB_NAME >>order", kOwner);
  };
  wait_until("job_submit marks jobs", [&] { return cluster.marks_jobs(kOwner); });
  const auto known = [&] { return submit("-t60 -J known"); };
  for (const core::JobId run : {known(), known(), known()}) wait_for_outcome(cluster, run, kOwner);
  cluster.ask(R"(rm order; printf '#!/bin/sh\nshift 2; exec "$@"' >apptainer; chmod +x apptainer)", kOwner);

  const core::JobId in_the_way = cluster.submit("-w n1 -t10", "sleep 600", "root");
  cluster.wait_for_start(in_the_way);
  submit("-t1 -J array --array=1-2");
  submit("-t1 -J container", "./apptainer exec image.sif ");
  submit("-t1 -J opted-out --skelcast=off");
  for (const core::JobId job : {known(), known(), known()}) {
    const auto is_predicted = [](const auto& record) { return !record.at("predictions").empty(); };
    wait_for_record(cluster, job, "the job is predicted", is_predicted, kOwner);
    wait_until("the job has a bonus", [&] { return cluster.mark(job).site_factor > 0; });
  }
  cluster.ask("scancel " + text(in_the_way), "root");
  for (int count = 0; count < 3; ++count) known();

  wait_until("every job has run", [&] { return cluster.ask("squeue -h", kOwner).empty(); });
  INFO(cluster.ask("xargs <order", kOwner));
  CHECK(cluster.ask("head -4 order | sort | xargs", kOwner) == "array array container opted-out");
}

TEST_CASE("a probe takes none of its owner's submit limit, and is not in their accounts") {
  if (!can_run_clusters()) return;
  const Cluster cluster = Cluster::shared();
  // This user may have two jobs submitted.
  constexpr std::string_view kOwner = "news";
  wait_until("job_submit marks jobs", [&] { return cluster.marks_jobs(kOwner); });
  std::filesystem::copy_file(built_path("tests/cluster/paced"), cluster.directory() / "paced");
  cluster.directory().write("seconds", "3\n");
  const core::JobId job = cluster.submit("-n2 -t5", "srun ./paced 0 seconds", kOwner);
  wait_for_outcome(cluster, job, kOwner);

  std::string probe;
  wait_until("a probe is submitted", [&] {
    probe = cluster.ask(
        fmt::format("squeue -h -t all -n skelcast-probe -o %i | awk '$1 > {}' | sed -n 1p", text(job)),
        "root");
    return !probe.empty();
  });
  CHECK(cluster.run("sbatch --hold --wrap true && sbatch --hold --wrap true", kOwner).err.empty());

  std::string payer;
  wait_until("slurmdbd has the probe", [&] {
    payer = cluster.ask("sacct -aXnP -o User,Account -j " + probe, "root");
    return !payer.empty();
  });
  CHECK(payer == "skelcast|skelcast");
}

TEST_CASE("where a QOS preempts by priority, a short job does not preempt a running one") {
  if (!can_run_clusters()) return;
  const Cluster cluster = Cluster::start(
      "--site --node a --set PreemptType=preempt/qos --set PreemptMode=CANCEL --set "
      "PriorityWeightFairshare=0");
  cluster.ask("sacctmgr -i modify qos normal set PreemptMode=within,cancel", "root");
  wait_until("job_submit marks jobs", [&] { return cluster.marks_jobs(); });
  let_passes_go_by(cluster);
  const core::JobId running = cluster.submit("-t600", "sleep 600");
  cluster.wait_for_start(running);
  const core::JobId waiting = cluster.submit("-t1", "sleep 30");
  let_passes_go_by(cluster);
  let_passes_go_by(cluster);
  CHECK(cluster.mark(waiting).site_factor == 0);
  CHECK(cluster.job(running).at("JobState") == "RUNNING");
}

TEST_CASE("a spool that the daemon makes cannot be listed by users") {
  if (!can_run_clusters()) return;
  const Cluster cluster = Cluster::shared();
  const std::string spool = cluster.directory() / "spool";
  cluster.control("set spool_dir=" + spool);
  wait_until("the spool is open to jobs", [&] { return cluster.run("test -w spool").status == 0; });
  CHECK_THAT(cluster.run("ls spool").err, Catch::Contains("Permission denied"));
  cluster.control("reset");
}

TEST_CASE("a job is in or out of scope by the QOS that Slurm will give it") {
  if (!can_run_clusters()) return;
  const Cluster cluster = Cluster::shared();
  const std::string usual = cluster.job(cluster.submit("--hold", "true")).at("QOS");
  cluster.control("set exclude_qos=" + usual);
  const bool marks_excluded = cluster.marks_jobs();
  cluster.control("set exclude_qos= qos=" + usual);
  wait_until("job_submit marks jobs", [&] { return cluster.marks_jobs(); });
  cluster.control("set qos=");
  CHECK_FALSE(marks_excluded);
}

}  // namespace skelcast::test::fairness
