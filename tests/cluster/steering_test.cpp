// The modes, and the rule that people's own choices win over Skelcast's.

#include <fmt/format.h>

#include <catch2/catch.hpp>

#include "tests/cluster/harness/explain.hpp"

namespace skelcast::test::steering {
namespace {

/// History alone shows that it is much quicker on n3 and n4, which Slurm would not pick first.
constexpr const char* kPicky = "case $SLURMD_NODENAME in n[12]) sleep 5;; *) sleep 1;; esac";
constexpr const char* kPickyOptions = "-N1 -t 10 -J picky";

void teach_picky(const Cluster& cluster, const std::string& script = kPicky) {
  wait_until("job_submit marks jobs", [&] { return cluster.marks_jobs(); });
  cluster.control("set placement=no");
  std::vector<core::JobId> runs(12);
  for (core::JobId& run : runs) run = cluster.submit(kPickyOptions, script);
  for (const core::JobId run : runs) wait_for_outcome(cluster, run);
  cluster.control("set placement=");
}

core::JobId hold_picky(const Cluster& cluster, const std::string& options = "") {
  return cluster.submit(fmt::format("{} --hold {}", kPickyOptions, options), kPicky);
}

void wait_for_exclusions(const Cluster& cluster, core::JobId job, const std::string& hostlist) {
  wait_until("ExcNodeList is " + hostlist, [&] { return cluster.job(job).at("ExcNodeList") == hostlist; });
}

}  // namespace

TEST_CASE("steering keeps people's own choices, and leaving active mode restores every job") {
  if (!can_run_site_factor()) return;
  const Cluster cluster = Cluster::shared();
  teach_picky(cluster);

  const core::JobId plain = hold_picky(cluster);
  const core::JobId excluding = hold_picky(cluster, "-x n3");
  const core::JobId listing = hold_picky(cluster, "-w n1");
  const core::JobId opted_out = hold_picky(cluster, "--skelcast=off");
  const core::JobId updated = hold_picky(cluster);
  wait_for_exclusions(cluster, plain, "n[1-2]");
  wait_for_exclusions(cluster, excluding, "n[1-3]");
  wait_for_exclusions(cluster, updated, "n[1-2]");
  wait_until("the job has a bonus", [&] { return cluster.mark(plain).site_factor > 0; });
  cluster.ask(fmt::format("scontrol update job {} ExcNodeList=n4", text(updated)));
  const auto gave_way = [](const auto& job) {
    return count_with(job.at("actions"), "after", "ExcNodeList=n4") == 1;
  };
  wait_for_record(cluster, updated, "the daemon has seen the update", gave_way);
  CHECK(cluster.job(listing).at("ExcNodeList") == "(null)");
  CHECK(cluster.job(opted_out).at("ExcNodeList") == "(null)");

  cluster.control("set users=" + std::string{kOtherUser});
  wait_for_exclusions(cluster, excluding, "n3");
  cluster.control("set users=");
  wait_for_exclusions(cluster, excluding, "n[1-3]");

  cluster.control("set mode=shadow");
  wait_for_exclusions(cluster, plain, "(null)");
  wait_for_exclusions(cluster, excluding, "n3");
  CHECK(cluster.job(updated).at("ExcNodeList") == "n4");
  const core::JobId watched = hold_picky(cluster);
  const auto has_intentions = [](const auto& job) {
    return count_with(job.at("actions"), "applied", false) == 2;
  };
  CHECK_FALSE(wait_for_record(cluster, watched, "shadow mode says what it would do", has_intentions)
                  .at("placement")
                  .is_null());
  wait_for_exclusions(cluster, watched, "(null)");
  CHECK(cluster.mark(watched).site_factor == 0);

  cluster.control("set mode=active");
  wait_for_exclusions(cluster, excluding, "n[1-3]");
  cluster.control("set mode=off");
  wait_for_exclusions(cluster, excluding, "n3");
  wait_until("the bonus is gone", [&] { return cluster.mark(plain).site_factor == 0; });
  CHECK(cluster.job(plain).at("TimeLimit") == "00:10:00");
}

TEST_CASE("shadow mode records where active mode would have sent a job that starts at once") {
  if (!can_run_clusters()) return;
  const Cluster cluster = Cluster::shared();
  teach_picky(cluster);
  cluster.control("set mode=shadow");
  let_passes_go_by(cluster);

  const core::JobId job = cluster.submit(kPickyOptions, kPicky);
  const auto actions = wait_for_outcome(cluster, job).at("actions");
  CAPTURE(actions.dump(2));
  CHECK(count_with(actions, "after", "ExcNodeList=n[1-2]") == 1);
  CHECK(count_with(actions, "applied", true) == 0);
  CHECK(cluster.job(job).at("ExcNodeList") == "(null)");
}

TEST_CASE("a held job is placed anew as it is released, and not on an input that was edited meanwhile") {
  if (!can_run_site_factor()) return;
  const Cluster cluster = Cluster::shared();
  const std::string script = std::string{kPicky} + "; awk 1 deck.in";
  cluster.ask("echo 1 >deck.in");
  teach_picky(cluster, script);
  const auto release = [&](const std::string& before) {
    const core::JobId job = cluster.submit(std::string{kPickyOptions} + " --hold", script);
    wait_for_exclusions(cluster, job, "n[1-2]");
    cluster.ask(before + "; scontrol release " + text(job));
    return cluster.wait_for_end(job).at("ExcNodeList");
  };
  CHECK(release("true") == "n[1-2]");
  CHECK(release("echo 9 >deck.in") == "(null)");
}

TEST_CASE("undo restores a job whose AdminComment somebody has replaced") {
  if (!can_run_site_factor()) return;
  const Cluster cluster = Cluster::shared();
  teach_picky(cluster);
  const core::JobId job = hold_picky(cluster, "-x n3");
  wait_for_exclusions(cluster, job, "n[1-3]");

  cluster.control("kill skelcastd");
  cluster.ask(fmt::format("scontrol update job={} AdminComment='ticket 1234'", text(job)), "root");
  CHECK_THAT(cluster.ask("skelcast undo", "root"), Catch::Contains(text(job)));
  CHECK(cluster.job(job).at("ExcNodeList") == "n3");
  CHECK(cluster.ask(fmt::format("squeue -h -j {} -O admin_comment:99 | xargs", text(job))) == "ticket 1234");
}

TEST_CASE("a job keeps its count of tasks through placement and undo") {
  if (!can_run_site_factor()) return;
  const Cluster cluster = Cluster::start(
      "--node a1,cpus=2 --node a2,cpus=2 --node a3,cpus=2 --node b1,cpus=2 --node b2,cpus=2 --node "
      "b3,cpus=2");
  cluster.ask("skelcast nodes pin slow 'a[1-3]' && skelcast nodes pin fast 'b[1-3]'", "root");
  const std::string options = "-n3 --ntasks-per-node=2 -t 50 ";
  const std::string script = "case $SLURMD_NODENAME in a?) sleep 5;; *) sleep 1;; esac; echo $SLURM_NTASKS";
  wait_until("job_submit marks jobs", [&] { return cluster.marks_jobs(); });
  cluster.control("set placement=no");
  std::vector<core::JobId> runs;
  for (const char* others : {"a", "b"}) {
    for (int run = 0; run < 5; ++run)
      runs.push_back(cluster.submit(fmt::format("{} -x {}[1-3]", options, others), script));
  }
  for (const core::JobId run : runs) wait_for_outcome(cluster, run);
  const std::string unsteered_cpus = cluster.job(runs.back()).at("NumCPUs");
  cluster.control("set placement=");

  const core::JobId placed = cluster.submit(options + "--hold", script);
  const core::JobId undone = cluster.submit(options + "--hold", script);
  for (const core::JobId job : {placed, undone}) wait_for_exclusions(cluster, job, "a[1-3]");
  CHECK(cluster.job(placed).at("NumTasks") == "3");
  cluster.ask("scancel " + text(placed));

  cluster.wait_for_start(cluster.submit("-w a1 -t 3 --skelcast=off", "sleep 600"));
  const core::JobId blocked = cluster.submit("-N6 --exclusive -t 60 --priority=10000000", "true", "root");
  wait_until("backfill plans the blocked job",
             [&] { return cluster.job(blocked).contains("SchedNodeList"); });
  const core::JobId promoted = cluster.submit(options, script);
  CHECK(count_with(wait_for_outcome(cluster, promoted).at("actions"), "kind", "promotion") == 1);
  CHECK(cluster.job(promoted).at("NumCPUs") == unsteered_cpus);
  CHECK(cluster.output(promoted) == "3\n");

  cluster.control("kill skelcastd");
  CHECK_THAT(cluster.ask("skelcast undo", "root"), Catch::Contains(text(undone)));
  CHECK(cluster.job(undone).at("ExcNodeList") == "(null)");
  CHECK(cluster.job(undone).at("NumTasks") == "3");
}

}  // namespace skelcast::test::steering
