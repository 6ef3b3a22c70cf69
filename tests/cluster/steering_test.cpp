// The modes, and the rule that people's own choices win over Skelcast's.

#include <fmt/format.h>

#include <catch2/catch.hpp>

#include "tests/cluster/harness/explain.hpp"

namespace skelcast::test::steering {
namespace {

/// History alone shows that it is much quicker on n3 and n4, which Slurm would not pick first.
constexpr const char* kPicky = "case $SLURMD_NODENAME in n[12]) sleep 5;; *) sleep 1;; esac";
constexpr const char* kPickyOptions = "-N1 -t 10 -J picky";

void teach_picky(const Cluster& cluster) {
  wait_until("job_submit marks jobs", [&] { return cluster.marks_jobs(); });
  cluster.control("set placement=no");
  std::vector<core::JobId> runs(12);
  for (core::JobId& run : runs) run = cluster.submit(kPickyOptions, kPicky);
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
  if (!can_run_clusters()) return;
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
  wait_until("the job has a bonus", [&] { return cluster.mark(plain)->site_factor > 0; });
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
  CHECK(cluster.mark(watched)->site_factor == 0);

  cluster.control("set mode=active");
  wait_for_exclusions(cluster, excluding, "n[1-3]");
  cluster.control("set mode=off");
  wait_for_exclusions(cluster, excluding, "n3");
  wait_until("the bonus is gone", [&] { return cluster.mark(plain)->site_factor == 0; });
  CHECK(cluster.job(plain).at("TimeLimit") == "00:10:00");
}

TEST_CASE("shadow mode records where job_submit would have sent a job that starts at once") {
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

}  // namespace skelcast::test::steering
