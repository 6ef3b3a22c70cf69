// Jobs without MPI: watched from outside, probed and placed.

#include <fmt/format.h>

#include <catch2/catch.hpp>
#include <cstdlib>

#include "tests/cluster/harness/explain.hpp"

namespace skelcast::test::watched_jobs {
namespace {

using nlohmann::json;

/// Each program works until it has used this much CPU time.
constexpr const char* kSeconds = "2";

/// Apptainer where there is one, and else the namespaces and the change of root that it would make.
std::string in_container(const Cluster& cluster) {
  cluster.ask("mkdir -p image/{proc,sys,dev,etc,tmp,var/tmp} && cp work image/inside");
  const char* apptainer = std::getenv("SKELCAST_TEST_APPTAINER");
  if (apptainer == nullptr) return "unshare --map-root-user --mount --pid --fork --root image /inside";
  return fmt::format("HOME=$PWD {} exec --no-home --pwd / image /inside", shell_word(apptainer));
}

bool is_repeat(const Cluster& cluster, const std::string& script) {
  const core::JobId job = cluster.submit("-t 5 --hold", script);
  const json record = wait_for_record(cluster, job, "the job is judged", [](const json& each) {
    return !each.at("remark").is_null() || !each.at("evidence").empty();
  });
  cluster.ask("scancel " + text(job));
  UNSCOPED_INFO(record.dump(2));
  return record.at("evidence").dump().find("of the same") != std::string::npos;
}

}  // namespace

TEST_CASE(
    "a serial program, a script and a container are each watched, probed and placed on the faster CPUs") {
  if (!can_run_site_factor()) return;
  const Cluster cluster = Cluster::shared();
  wait_until("job_submit marks jobs", [&] { return cluster.marks_jobs(); });
  cluster.directory().write(
      "work.c", fmt::format("#include <time.h>\nvolatile long sum;\nint main(void) {{ while (clock() < {} * "
                            "CLOCKS_PER_SEC) for (long i = 0; i < 1000000; ++i) sum = sum * 3 + i; }}\n",
                            kSeconds));
  cluster.directory().write(
      "count.py",
      fmt::format("import time\nwhile time.process_time() < {}:\n    sum(range(9999))\n", kSeconds));
  cluster.ask("cc -O1 -static work.c -o work");
  const std::map<std::string, std::string> scripts{
      {"work", "srun ./work"}, {"python3", "/usr/bin/python3 count.py"}, {"inside", in_container(cluster)}};

  for (const auto& [program, script] : scripts) {
    CAPTURE(script);
    const core::JobId first = cluster.submit("-t 30", script);
    const JobFields ended = cluster.wait_for_end(first);
    INFO(cluster.output(first));
    REQUIRE(ended.at("JobState") == "COMPLETED");
    wait_for_outcome(cluster, first);
    const json shown =
        json::parse(cluster.ask(fmt::format("skelcast cache export $(skelcast cache list --json | jq -r "
                                            "'.skeletons[] | select(.program == \"{}\") | .id') "
                                            "-o .skel >&2 && skelcast show --json .skel && rm .skel",
                                            program)));
    CHECK(shown.at("computing").at("unknown") < 0.2);

    const core::JobId second = cluster.submit("-t 30 --hold", script);
    const json record = wait_for_record(
        cluster, second, "both classes are probed and the job is placed", [](const json& job) {
          return count_with(job.at("evidence"), "source", "probe") == 2 && !job.at("placement").is_null();
        });
    CAPTURE(record.dump(2));
    wait_until("it is narrowed to the nodes without a quota",
               [&] { return cluster.job(second)["ExcNodeList"] == "n[3-4]"; });
    cluster.ask("scancel " + text(second));
  }
}

TEST_CASE("jobs from srun and salloc are watched, and named after the program that they ran") {
  if (!can_run_site_factor()) return;
  const Cluster cluster = Cluster::shared();
  wait_until("job_submit marks jobs", [&] { return cluster.marks_jobs(); });
  cluster.directory().write("spin.pl", "1 while (times)[0] + (times)[1] < 1.5; print $ENV{SLURM_JOB_ID};");
  for (const char* client : {"srun -t5", "salloc -Q -t5 srun"}) {
    CAPTURE(client);
    const core::JobId job{
        static_cast<std::uint32_t>(std::stoul(cluster.ask(fmt::format("{} perl spin.pl", client))))};
    CHECK(wait_for_outcome(cluster, job).at("programs") == json::array({"perl"}));
  }
}

TEST_CASE("a file that no text names is an input still, when it is edited while the job runs") {
  if (!can_run_clusters()) return;
  const Cluster cluster = Cluster::shared();
  wait_until("job_submit marks jobs", [&] { return cluster.marks_jobs(); });
  std::filesystem::permissions(
      cluster.directory().write(
          "model", "#!/bin/sh\nread -r _ <\"$(echo settings | tr s z)\"\necho reading >.state\nsleep 4\n"),
      std::filesystem::perms{0755});
  cluster.ask("echo 1 >zettingz");
  wait_for_outcome(cluster, cluster.submit("-t 5", "./model"));
  REQUIRE(is_repeat(cluster, "./model"));

  const core::JobId running = cluster.submit("-t 5", "./model");
  cluster.ask("rm .state; until [ -e .state ]; do sleep 0.1; done; sleep 2; echo 1000 >zettingz");
  wait_for_outcome(cluster, running);
  CHECK_FALSE(is_repeat(cluster, "./model"));
}

TEST_CASE("a run shows which files are its outputs, and which are inputs that no text names") {
  if (!can_run_clusters()) return;
  const Cluster cluster = Cluster::shared();
  wait_until("job_submit marks jobs", [&] { return cluster.marks_jobs(); });
  cluster.ask("mkdir lib; echo 'pause = 2' >lib/tuning.py; echo 'echo to banner.txt' >deck.in");
  cluster.directory().write("fit.py",
                            "import time\nopen('banner.txt', 'w').write(str(time.time()))\n"
                            "import lib.tuning\ntime.sleep(lib.tuning.pause)\n");
  const std::string script = "/usr/bin/python3 -B fit.py deck.in";
  wait_for_outcome(cluster, cluster.submit("-t 5", script));
  REQUIRE(is_repeat(cluster, script));
  cluster.ask("echo 'pause = 200' >lib/tuning.py");
  CHECK_FALSE(is_repeat(cluster, script));
}

TEST_CASE("an input that is swapped in after a run is not taken for that run's own") {
  if (!can_run_clusters()) return;
  const Cluster cluster = Cluster::shared();
  wait_until("job_submit marks jobs", [&] { return cluster.marks_jobs(); });
  cluster.ask(
      "echo 1 >case.in; echo 1000 >.next; echo 'echo started >banner; sleep 2' >model; chmod +x model");
  const core::JobId job = cluster.submit("-t 5", "./model case.in banner");
  cluster.wait_for_end(job);
  cluster.ask("mv .next case.in");
  wait_for_outcome(cluster, job);
  CHECK_FALSE(is_repeat(cluster, "./model case.in banner"));
}

}  // namespace skelcast::test::watched_jobs
