// job_submit/skelcast inside a real slurmctld.

#include <catch2/catch.hpp>

#include "core/account.hpp"
#include "core/files.hpp"
#include "core/job/secret.hpp"
#include "core/job/submit_key.hpp"
#include "tests/plugins/scripted_daemon.hpp"

namespace skelcast::test::job_submit {

const std::string kBody = "sleep 600";

bool is_deferred(const Cluster& cluster, core::JobId job) {
  return cluster.mark(job).deferred_until != core::Instant{};
}

TEST_CASE("a job that is worth placing is put off for a moment, and starts even if no daemon acts") {
  if (!can_run_clusters()) return;
  const ScriptedDaemon daemon;
  const Cluster& cluster = daemon.cluster();
  daemon.publish();
  const core::Snapshot snapshot{.worth_placing = {daemon.key_of("-n1", "true")}};
  daemon.publish(snapshot);

  const core::JobId job = cluster.submit("-n1 -t 50", "true");
  CHECK(is_deferred(cluster, job));
  CHECK(cluster.wait_for_end(job).at("TimeLimit") == "00:50:00");

  for (const std::string options :
       {"--hold", "--begin now+1hour", "--array 1-2 --hold", "--contiguous", "-t 5 --time-min 1"}) {
    CAPTURE(options);
    CHECK_FALSE(is_deferred(cluster, cluster.submit("-n1 " + options, "true")));
  }
  CHECK_FALSE(is_deferred(cluster, cluster.submit("-n1", "true", kOtherUser)));

  const auto user = core::find_user(std::string{kUser}).value();
  daemon.publish({.campaigns = {core::place_key(user, core::digest_of(cluster.job(job).at("WorkDir")))}});
  CHECK(is_deferred(cluster, cluster.submit("-n1", "true new case")));
  CHECK_FALSE(is_deferred(cluster, cluster.submit("-n1 -D /tmp -o /dev/null", "true new case")));
  CHECK_FALSE(is_deferred(cluster, cluster.submit("-n1", "true new case", kOtherUser)));
  const auto began = std::chrono::steady_clock::now();
  cluster.ask("for size in $(seq 60); do sbatch -J sweep -o /dev/null -n4 --wrap \"sleep 6$size\"; done");
  const core::Seconds took = std::chrono::steady_clock::now() - began;
  const int put_off = std::stoi(cluster.ask("scontrol -o show job | grep JobName=sweep | grep -c deferred"));
  CHECK(put_off >= 15);
  CHECK(put_off <= 17 + 4 * took.count());

  cluster.control("set mode=shadow");
  daemon.publish(snapshot);
  CHECK_FALSE(is_deferred(cluster, cluster.submit("-n1", "true")));
}

TEST_CASE("a narrowed job gives way to its user's later update") {
  if (!can_run_site_factor()) return;
  const ScriptedDaemon daemon;
  const Cluster& cluster = daemon.cluster();
  daemon.publish();
  cluster.wait_for_start(cluster.submit("-n4", kBody, kOtherUser));
  const core::JobId job = cluster.submit("-n1 -x n4", kBody);
  narrow(cluster, job, "n[1-2,4]", "n4");

  CHECK(cluster.run("scontrol update job " + text(job) + " NumNodes=2", kOtherUser).status != 0);
  cluster.ask("scontrol update job " + text(job) + " Name=renamed");
  CHECK(cluster.job(job).at("ExcNodeList") == "n[1-2,4]");
  cluster.ask("scontrol update job " + text(job) + " ReqNodeList=n1");
  CHECK(cluster.job(job).at("ExcNodeList") == "n4");
  cluster.ask("scancel --me", kOtherUser);
  CHECK(cluster.wait_for_start(job).at("NodeList") == "n1");
}

TEST_CASE(
    "with the snapshot missing, damaged, expired or untrusted, a job is untouched and sbatch is silent") {
  if (!can_run_clusters()) return;
  const ScriptedDaemon daemon;
  const Cluster& cluster = daemon.cluster();
  const std::string file = shell_word(daemon.snapshot_file().string());
  const std::vector<std::string> spoilers{"rm " + file, "truncate -s -5 " + file, "chmod o+w " + file,
                                          "chown nobody " + file, "rm " + file + " && mkfifo " + file};

  for (const std::string& spoil : spoilers) {
    CAPTURE(spoil);
    daemon.publish();
    output_of(spoil);
    wait_until("job_submit drops the snapshot", [&] { return !cluster.marks_jobs(); });
  }
  daemon.write({.expires = core::now() - std::chrono::seconds{1}});

  const Finished submitted = cluster.run(
      "sbatch --parsable --wrap 'env | grep -c -e SKELCAST_TOKEN -e SKELCAST_STAGE -e component_path'");
  CHECK(submitted.err.empty());
  REQUIRE_THAT(submitted.out, Catch::Matches("[0-9]+\n"));
  const core::JobId job{static_cast<std::uint32_t>(std::stoul(submitted.out))};
  CHECK_FALSE(cluster.wait_for_end(job).contains("AdminComment"));
  CHECK(cluster.output(job) == "0\n");
  CHECK_THAT(cluster.control("log slurmctld"), Catch::Contains("truncated or damaged"));
}

TEST_CASE("a bad setting is logged by name and turns Skelcast off, and slurmctld carries on") {
  if (!can_run_clusters()) return;
  const ScriptedDaemon daemon;
  const Cluster& cluster = daemon.cluster();
  daemon.publish();
  cluster.control("set probe_percent=lots partition=debug");
  CHECK_FALSE(cluster.marks_jobs());

  CHECK(cluster.wait_for_end(cluster.submit("", "true")).at("JobState") == "COMPLETED");
  const std::string log = cluster.control("log slurmctld");
  for (const char* expected : {"skelcast_partition", "skelcast_probe_percent", "mode is off"}) {
    CHECK_THAT(log, Catch::Contains(expected));
  }
}

TEST_CASE("only jobs in scope are marked, and the scope follows scontrol reconfigure") {
  if (!can_run_clusters()) return;
  const ScriptedDaemon daemon{"--conf 'PartitionName=other Nodes=ALL' --set partitions=batch"};
  const Cluster& cluster = daemon.cluster();
  daemon.publish();

  CHECK(cluster.mark(cluster.submit("--hold -p other", "true")) == core::JobMark{});
  CHECK(cluster.mark(cluster.submit("--hold -p batch,other", "true")) == core::JobMark{});
  cluster.control("set users=games");
  CHECK_FALSE(cluster.marks_jobs(kUser));
  wait_until("job_submit has looked the name up", [&] { return cluster.marks_jobs(kOtherUser); });
  cluster.control("set users= accounts=physics");
  CHECK_FALSE(cluster.marks_jobs());
  CHECK(cluster.mark(cluster.submit("--hold -A physics", "true")).role == core::JobRole::user);
  cluster.control("set accounts= mode=off");
  CHECK_FALSE(cluster.marks_jobs());
}

TEST_CASE("the probes' QOS is refused to users, even without a daemon") {
  if (!can_run_clusters()) return;
  const ScriptedDaemon daemon{"--set probe_qos=free"};
  const Cluster& cluster = daemon.cluster();

  CHECK_THAT(cluster.run("sbatch --hold --qos FREE --wrap true").err, Catch::Contains("Invalid qos"));
  const core::JobId job = cluster.submit("--hold --qos paid", "true");
  CHECK_THAT(cluster.run("scontrol update job " + text(job) + " QOS=free").err,
             Catch::Contains("Invalid qos"));
  CHECK(cluster.run("sbatch --hold --qos free --wrap true", "root").status == 0);
}

TEST_CASE("a job's mark does not confirm a guess at its variables") {
  if (!can_run_clusters()) return;
  const ScriptedDaemon daemon;
  const Cluster& cluster = daemon.cluster();
  daemon.publish({.secret = {11, 12}});
  const auto mark_of = [&](std::string_view user) {
    return cluster.mark(cluster.submit("--hold --export=PIN=1234", "echo $PIN", user));
  };
  const core::JobMark owners = mark_of(kUser);
  const core::JobMark guess = mark_of(kOtherUser);
  REQUIRE(owners.role == core::JobRole::user);
  CHECK(owners.context != guess.context);
  CHECK(core::toggle_mask(owners, {11, 12}).context == core::toggle_mask(guess, {11, 12}).context);
}

}  // namespace skelcast::test::job_submit
