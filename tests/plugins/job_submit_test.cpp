// job_submit/skelcast inside a real slurmctld.

#include <catch2/catch.hpp>

#include "core/files.hpp"
#include "tests/plugins/scripted_daemon.hpp"

namespace skelcast::test::job_submit {
namespace {

constexpr core::NodeClassId kSlow{1};
constexpr core::NodeClassId kFast{2};
const std::string kBody = "sleep 600";

/// Slurm would take n1 and n2 by itself, so the faster class here is the other one.
core::Snapshot knowing(core::KnownWork work, std::uint32_t nodes) {
  work.site_factor = 500;
  work.nodes = nodes;
  work.choices = {{.id = kFast, .upper_bound_seconds = 100}, {.id = kSlow, .upper_bound_seconds = 200}};
  return {.classes = {{.id = kSlow, .idle_nodes = 2, .other_nodes = "n4,n3"},
                      {.id = kFast, .idle_nodes = 2, .other_nodes = "n[1-2]"}},
          .known = {work}};
}

}  // namespace

TEST_CASE("known jobs fill the fastest class, then the next, and then wait unsteered with their bonus") {
  if (!can_run_clusters()) return;
  const ScriptedDaemon daemon;
  const Cluster& cluster = daemon.cluster();
  daemon.publish();
  daemon.publish(knowing(daemon.work_of("-n2", kBody), 2));

  const core::JobId first = cluster.submit("-n2 -t 50", kBody);
  const core::JobId second = cluster.submit("-n2 -t 50", kBody);
  const core::JobId third = cluster.submit("-n2 -t 50", kBody);

  CHECK(cluster.wait_for_start(first).at("NodeList") == "n[3-4]");
  CHECK(cluster.job(first).at("TimeLimit") == "00:50:00");
  CHECK(cluster.mark(first)->placed_on == kFast);
  const JobFields narrowed = cluster.wait_for_start(second);
  CHECK(narrowed.at("NodeList") == "n[1-2]");
  CHECK(cluster.mark(second)->written_exclusions == core::digest_of(narrowed.at("ExcNodeList")));
  CHECK(cluster.job(third).at("ExcNodeList") == "(null)");
  CHECK(site_factor_of(cluster, third) == 500);
  CHECK(cluster.mark(third)->site_factor == 500);
}

TEST_CASE("steering keeps a user's exclusions, and gives way to their later update") {
  if (!can_run_clusters()) return;
  const ScriptedDaemon daemon;
  const Cluster& cluster = daemon.cluster();
  daemon.publish();
  daemon.publish(knowing(daemon.work_of("-n1 -x n4", kBody), 1));
  cluster.wait_for_start(cluster.submit("-n4", kBody, kOtherUser));

  const core::JobId job = cluster.submit("-n1 -x n4", kBody);
  CHECK(cluster.job(job).at("ExcNodeList") == "n[1-2,4]");
  CHECK(cluster.mark(job)->user_exclusions == "n4");

  CHECK(cluster.run("scontrol update job " + text(job) + " NumNodes=2", kOtherUser).status != 0);
  cluster.ask("scontrol update job " + text(job) + " Name=renamed");
  CHECK(cluster.job(job).at("ExcNodeList") == "n[1-2,4]");

  if (!std::filesystem::exists(built_path("lib/skelcast/site_factor_skelcast.so"))) {
    return cannot_run("reading a job's mark on update needs Slurm's source");
  }
  cluster.ask("scontrol update job " + text(job) + " ReqNodeList=n1");
  CHECK(cluster.job(job).at("ExcNodeList") == "n4");
  cluster.ask("scancel --me", kOtherUser);
  CHECK(cluster.wait_for_start(job).at("NodeList") == "n1");
}

TEST_CASE("a known job is not steered when it must wait, makes rarer demands, or is in shadow mode") {
  if (!can_run_clusters()) return;
  const ScriptedDaemon daemon;
  const Cluster& cluster = daemon.cluster();
  daemon.publish();
  const core::Snapshot snapshot = knowing(daemon.work_of("-n1", "true"), 1);
  daemon.publish(snapshot);

  for (const std::string options :
       {"--hold", "--begin now+1hour", "--array 1-2 --hold", "--contiguous", "-t 1"}) {
    CAPTURE(options);
    const auto mark = cluster.mark(cluster.submit("-n1 " + options, "true"));
    CHECK(mark->site_factor == 500);
    CHECK_FALSE(mark->placed_on);
  }
  CHECK(cluster.mark(cluster.submit("-n1", "true", kOtherUser))->site_factor == 0);

  cluster.control("set mode=shadow");
  daemon.publish(snapshot);
  const core::JobId shadowed = cluster.submit("-n1", "true");
  CHECK(cluster.mark(shadowed) == core::JobMark{.submit_key = snapshot.known.front().submit_key});
  CHECK(cluster.job(shadowed).at("ExcNodeList") == "(null)");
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

  const Finished submitted =
      cluster.run("sbatch --parsable --wrap 'env | grep -c -e SKELCAST_T -e LD_PRELOAD'");
  CHECK(submitted.err.empty());
  REQUIRE_THAT(submitted.out, Catch::Matches("[0-9]+\n"));
  const core::JobId job{static_cast<std::uint32_t>(std::stoul(submitted.out))};
  CHECK_FALSE(cluster.wait_for_end(job).contains("AdminComment"));
  CHECK(cluster.output(job) == "0\n");
  CHECK_THAT(cluster.control("log slurmctld"), Catch::Contains("truncated or damaged"));
}

TEST_CASE("a bad setting is logged by name and takes its default, and slurmctld carries on") {
  if (!can_run_clusters()) return;
  const ScriptedDaemon daemon{"--set mode=sometimes --set colour=blue"};
  const Cluster& cluster = daemon.cluster();
  daemon.publish();
  cluster.control("set probe_percent=lots");

  CHECK(cluster.wait_for_end(cluster.submit("", "true")).at("JobState") == "COMPLETED");
  const std::string log = cluster.control("log slurmctld");
  for (const char* expected :
       {"skelcast_mode", "skelcast_colour", "skelcast_probe_percent", "mode is shadow"}) {
    CHECK_THAT(log, Catch::Contains(expected));
  }
}

TEST_CASE("only jobs in scope are marked, and the scope follows scontrol reconfigure") {
  if (!can_run_clusters()) return;
  const ScriptedDaemon daemon{"--conf 'PartitionName=other Nodes=ALL' --set partitions=batch"};
  const Cluster& cluster = daemon.cluster();
  daemon.publish();

  CHECK_FALSE(cluster.mark(cluster.submit("--hold -p other", "true")));
  CHECK_FALSE(cluster.mark(cluster.submit("--hold -p batch,other", "true")));
  cluster.control("set users=games");
  CHECK_FALSE(cluster.marks_jobs(kUser));
  CHECK(cluster.marks_jobs(kOtherUser));
  cluster.control("set users= accounts=physics");
  CHECK_FALSE(cluster.marks_jobs());
  CHECK(cluster.mark(cluster.submit("--hold -A physics", "true")));
  cluster.control("set accounts= mode=off");
  CHECK_FALSE(cluster.marks_jobs());
}

TEST_CASE("the probes' QOS is refused to everyone but root, even without a daemon") {
  if (!can_run_clusters()) return;
  const ScriptedDaemon daemon{"--set probe_qos=free"};
  const Cluster& cluster = daemon.cluster();

  CHECK_THAT(cluster.run("sbatch --hold --qos FREE --wrap true").err, Catch::Contains("Invalid qos"));
  const core::JobId job = cluster.submit("--hold --qos paid", "true");
  CHECK_THAT(cluster.run("scontrol update job " + text(job) + " QOS=free").err,
             Catch::Contains("Invalid qos"));
  CHECK(cluster.run("sbatch --hold --qos free --wrap true", "root").status == 0);
}

}  // namespace skelcast::test::job_submit
