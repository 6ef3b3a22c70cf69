// Promotion: short jobs with long limits run in the gap before a blocked job, and harm nobody.

#include <fmt/format.h>

#include <catch2/catch.hpp>

#include "tests/cluster/harness/explain.hpp"

namespace skelcast::test::promotion {
namespace {

/// Runs for a second, or for as long as the file `linger` exists.
constexpr const char* kFiller = "sleep 1; while [ -e linger ]; do sleep 0.2; done";
constexpr const char* kFillerOptions = "-N1 -t 50 -J filler";

void teach_filler(const Cluster& cluster, std::string_view user = kUser,
                  const std::string& options = kFillerOptions, const std::string& script = kFiller) {
  wait_until("job_submit marks jobs", [&] { return cluster.marks_jobs(); });
  std::vector<core::JobId> runs(6);
  for (core::JobId& run : runs) run = cluster.submit(options, script, user);
  for (const core::JobId run : runs) wait_for_outcome(cluster, run, user);
}

/// One job holds n1 for up to three minutes, and the next needs all four nodes. So three stand idle.
struct Blockage {
  core::JobId running{};
  core::JobId blocked{};
  std::string planned_start;
};

Blockage block_the_cluster(const Cluster& cluster, int minutes = 3) {
  Blockage blockage;
  blockage.running = cluster.submit(fmt::format("-w n1 -t {} --skelcast=off", minutes),
                                    "until [ -e release ]; do sleep 0.2; done");
  cluster.wait_for_start(blockage.running);
  // No bonus reaches this priority, so only a promotion can pass the job.
  blockage.blocked = cluster.submit("-N4 -t 60 --priority=10000000 -J wide", "true", "root");
  wait_until("backfill plans the blocked job",
             [&] { return cluster.job(blockage.blocked).contains("SchedNodeList"); });
  blockage.planned_start = cluster.job(blockage.blocked).at("StartTime");
  return blockage;
}

std::string guards(const Cluster& cluster) {
  return cluster.ask("scontrol -o show reservation | grep skelcast_ || true", "root");
}

}  // namespace

TEST_CASE("short jobs with 50-minute limits fill a 3-minute gap, and the blocked job starts on time") {
  if (!can_run_site_factor()) return;
  const Cluster cluster = Cluster::shared();
  teach_filler(cluster);
  const Blockage blockage = block_the_cluster(cluster);
  const auto linger = cluster.directory().write("linger", "");

  const core::JobId one = cluster.submit(kFillerOptions, kFiller);
  const core::JobId two = cluster.submit(kFillerOptions, kFiller);
  CHECK(cluster.wait_for_start(one).at("TimeLimit") == "00:50:00");
  cluster.wait_for_start(two);

  // Slurm now plans the blocked job 50 minutes on. Without the guard this job would slip in before it.
  const core::JobId ordinary = cluster.submit("-N1 -t 20 --skelcast=off", "sleep 1000");
  let_passes_go_by(cluster);
  CHECK_THAT(guards(cluster), Catch::Contains("StartTime=" + blockage.planned_start));
  CHECK(cluster.job(ordinary).at("JobState") == "PENDING");

  std::filesystem::remove(linger);
  CHECK(cluster.wait_for_end(one).at("JobState") == "COMPLETED");
  CHECK(count_with(wait_for_outcome(cluster, two).at("actions"), "kind", "promotion") == 1);
  wait_until("the guard is lifted", [&] { return guards(cluster).empty(); });
  cluster.directory().write("release", "");
  CHECK(cluster.wait_for_start(blockage.blocked).at("StartTime") <= blockage.planned_start);
}

TEST_CASE("no job is promoted onto nodes that a maintenance reservation needs within its limit") {
  if (!can_run_site_factor()) return;
  const Cluster cluster = Cluster::shared();
  teach_filler(cluster);
  block_the_cluster(cluster);
  cluster.ask(
      "scontrol create reservation ReservationName=maintenance StartTime=now+70minutes Duration=60 "
      "Users=root Flags=maint Nodes=ALL",
      "root");

  const core::JobId too_long = cluster.submit("-N1 -t 90 -J filler", kFiller);
  const core::JobId fitting = cluster.submit(kFillerOptions, kFiller);

  CHECK(cluster.wait_for_end(fitting).at("JobState") == "COMPLETED");
  let_passes_go_by(cluster);
  CHECK(cluster.job(too_long).at("JobState") == "PENDING");
  CHECK(count_with(explain(cluster, too_long).at("actions"), "kind", "promotion") == 0);
}

TEST_CASE("with the daemon killed during a promotion every job runs, and its guard and bonuses go with it") {
  if (!can_run_site_factor()) return;
  const Cluster cluster = Cluster::shared();
  teach_filler(cluster);
  const Blockage blockage = block_the_cluster(cluster);
  const auto linger = cluster.directory().write("linger", "");
  const core::JobId promoted = cluster.submit(kFillerOptions, kFiller);
  const core::JobId held = cluster.submit(std::string{kFillerOptions} + " --hold", kFiller);
  cluster.wait_for_start(promoted);
  wait_until("the held job has a bonus", [&] { return cluster.mark(held).site_factor > 0; });
  CHECK(cluster.run("skelcast undo", "root").status == 1);
  REQUIRE_FALSE(guards(cluster).empty());

  cluster.control("kill skelcastd");
  std::filesystem::remove(linger);
  CHECK(cluster.wait_for_end(promoted).at("JobState") == "COMPLETED");
  wait_until("the guard is lifted", [&] { return guards(cluster).empty(); });
  wait_until("the bonus is gone", [&] { return cluster.mark(held).site_factor == 0; });
  cluster.directory().write("release", "");
  CHECK(cluster.wait_for_end(blockage.blocked).at("JobState") == "COMPLETED");
}

TEST_CASE("a promoted job that overruns survives with its signal on time, and its owner loses the bonus") {
  if (!can_run_site_factor()) return;
  const Cluster cluster = Cluster::shared();
  // A user of its own, since the penalty outlasts the test.
  constexpr std::string_view kOverrunner = "man";
  // Due 90 s into the run. Slurm looks every 30 s, and sends it in the last look before that.
  const std::string options = std::string{kFillerOptions} + " --signal=B:USR1@2910";
  const std::string script = std::string{"trap 'echo signalled after $SECONDS' USR1; "} + kFiller;
  teach_filler(cluster, kOverrunner, options, script);
  const Blockage blockage = block_the_cluster(cluster, 1);
  const auto linger = cluster.directory().write("linger", "");
  const core::JobId promoted = cluster.submit(options, script, kOverrunner);
  const core::JobId held = cluster.submit(options + " --hold", script, kOverrunner);
  wait_until("the held job has a bonus", [&] { return cluster.mark(held).site_factor > 0; });
  const std::string limit_ends = cluster.wait_for_start(promoted).at("EndTime");

  const auto has_overrun = [](const auto& job) {
    return count_with(job.at("actions"), "after", "overran") == 1;
  };
  wait_for_record(cluster, promoted, "the gap has passed", has_overrun, kOverrunner);
  wait_until("the signal comes", [&] { return !cluster.output(promoted).empty(); });

  const std::string signalled = cluster.output(promoted);
  CHECK(std::stoi(signalled.substr(signalled.rfind(' '))) >= 55);
  const JobFields running = cluster.job(promoted);
  CHECK(running.at("JobState") == "RUNNING");
  CHECK(running.at("EndTime") == limit_ends);
  wait_until("the bonus is gone", [&] { return cluster.mark(held).site_factor == 0; });
  std::filesystem::remove(linger);
  cluster.directory().write("release", "");
  CHECK(cluster.wait_for_end(promoted).at("JobState") == "COMPLETED");
  CHECK(cluster.wait_for_end(blockage.blocked).at("JobState") == "COMPLETED");
}

TEST_CASE("after a takeover by the backup controller no job is stuck, and no guard or factor is left") {
  if (!can_run_site_factor()) return;
  const Cluster cluster =
      Cluster::start("--backup --node n1 --node n2 --node n3 --node n4 --set MessageTimeout=5");
  teach_filler(cluster);
  const Blockage blockage = block_the_cluster(cluster);
  const auto linger = cluster.directory().write("linger", "");
  const core::JobId promoted = cluster.submit(kFillerOptions, kFiller);
  cluster.wait_for_start(promoted);
  const core::JobId waiting = cluster.submit("-N4 -t 20", "true");
  wait_until("there is a guard and a factor",
             [&] { return !guards(cluster).empty() && cluster.mark(waiting).site_factor > 0; });
  // slurmctld saves its state every few seconds, and the backup knows only that.
  cluster.ask("sleep 6");

  cluster.control("kill skelcastd");
  cluster.control("kill slurmctld");
  wait_until("the backup has taken over", [&] { return cluster.run("squeue").status == 0; });
  wait_until("both are taken back",
             [&] { return guards(cluster).empty() && cluster.mark(waiting).site_factor == 0; });
  CHECK(cluster.ask("sprio -h -o %S -j " + text(waiting) + " | tr -d ' '", "root") == "0");
  std::filesystem::remove(linger);
  cluster.directory().write("release", "");
  for (const core::JobId job : {promoted, blockage.running, blockage.blocked, waiting})
    CHECK(cluster.wait_for_end(job).at("JobState") == "COMPLETED");
}

}  // namespace skelcast::test::promotion
