// Whatever happens to Skelcast, jobs are accepted and run as on stock Slurm.

#include <fmt/format.h>

#include <catch2/catch.hpp>
#include <filesystem>

#include "core/files.hpp"
#include "tests/cluster/harness/cluster.hpp"

namespace skelcast::test::fail_safe {
namespace {

/// Submits a job with an output and an exit status to compare, and gives it once it has ended.
JobFields run_plain_job(const Cluster& cluster) {
  const Finished submitted = cluster.run("sbatch -n2 -t 7 --wrap 'srun echo hello; exit 3'");
  REQUIRE(submitted.status == 0);
  CHECK(submitted.err.empty());
  REQUIRE_THAT(submitted.out, Catch::Matches("Submitted batch job [0-9]+\n"));
  const core::JobId id{
      static_cast<std::uint32_t>(std::stoul(submitted.out.substr(submitted.out.rfind(' '))))};

  JobFields job = cluster.wait_for_end(id);
  CHECK(job.at("ExitCode") == "3:0");
  CHECK(job.at("TimeLimit") == "00:07:00");
  CHECK(cluster.output(id) == "hello\nhello\n");
  return job;
}

void check_jobs_run_untouched(const Cluster& cluster) {
  wait_until("job_submit leaves jobs alone", [&] { return !cluster.marks_jobs(); });
  const JobFields job = run_plain_job(cluster);
  CHECK_FALSE(job.contains("AdminComment"));
  CHECK(job.at("ExcNodeList") == "(null)");
}

}  // namespace

TEST_CASE("a job that uses no MPI runs unchanged and leaves nothing in the spool") {
  if (!can_run_clusters()) return;
  const Cluster cluster = Cluster::shared();
  wait_until("job_submit marks jobs", [&] { return cluster.marks_jobs(); });

  const JobFields job = run_plain_job(cluster);

  CHECK(core::find_mark(job.at("AdminComment")).role == core::JobRole::user);
  for (const auto& entry : std::filesystem::directory_iterator{cluster.path("spool")}) {
    CHECK_FALSE(entry.path().filename().string().starts_with("trace." + job.at("JobId") + "."));
  }
}

TEST_CASE("the daemon does not grow by listing the same jobs again and again") {
  if (!can_run_clusters()) return;
  const Cluster cluster = Cluster::shared();
  constexpr int kJobs = 20;
  constexpr int kCommentKib = 100;
  constexpr int kPasses = 12;
  for (int job = 0; job < kJobs; ++job) {
    cluster.ask(fmt::format("scontrol update job={} AdminComment=$(printf %0{}d 0)",
                            text(cluster.submit("--hold", "true")), kCommentKib * 1024),
                "root");
  }
  const auto kib_after = [&](int more_passes) {
    const auto passes = [&] { return std::stoi(cluster.ask("skelcast status --json | jq .passes", "root")); };
    const int wanted = passes() + more_passes;
    wait_until("the daemon has made its passes", [&] { return passes() >= wanted; });
    return cluster.daemon_memory_kib("RssAnon");
  };
  const int before = kib_after(3);

  CHECK(kib_after(kPasses) - before < kJobs * kCommentKib * kPasses / 2);
}

TEST_CASE("with the daemon killed, jobs run at once and are soon left as on stock Slurm") {
  if (!can_run_clusters()) return;
  const Cluster cluster = Cluster::shared();

  cluster.control("kill skelcastd");
  run_plain_job(cluster);
  check_jobs_run_untouched(cluster);

  cluster.control("start skelcastd");
  wait_until("job_submit marks jobs again", [&] { return cluster.marks_jobs(); });
}

TEST_CASE("with the cache damaged or missing, jobs run as on stock Slurm") {
  if (!can_run_clusters()) return;
  const Cluster cluster = Cluster::shared();
  const std::filesystem::path cache = cluster.path("state") / "cache";
  const std::filesystem::path kept = cluster.path("state") / "kept";
  cluster.control("kill skelcastd");
  std::filesystem::rename(cache, kept);

  for (const bool damaged : {true, false}) {
    CAPTURE(damaged);
    if (damaged) {
      std::filesystem::create_directory(cache);
      core::replace_file(cache / "data.mdb", std::string(1 << 16, '\x5a'));
    }
    cluster.control("start skelcastd");
    run_plain_job(cluster);
    cluster.control("kill skelcastd");
    std::filesystem::remove_all(cache);
  }
  std::filesystem::rename(kept, cache);
}

TEST_CASE("the daemon rides out a restart and a reconfigure of slurmctld") {
  if (!can_run_clusters()) return;
  const Cluster cluster = Cluster::shared();
  const core::JobId held = cluster.submit("--hold", "true");

  cluster.control("restart slurmctld");
  cluster.control("set KillWait=6");
  cluster.control("wait");

  wait_until("job_submit marks jobs", [&] { return cluster.marks_jobs(); });
  cluster.ask("scontrol release " + text(held));
  CHECK(cluster.wait_for_end(held).at("JobState") == "COMPLETED");
}

}  // namespace skelcast::test::fail_safe
