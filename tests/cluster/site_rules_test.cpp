// Probes and surveys under a site's rules: they run where they can, and doctor and status say why not.

#include <fmt/format.h>

#include <catch2/catch.hpp>
#include <nlohmann/json.hpp>

#include "tests/cluster/harness/cluster.hpp"

namespace skelcast::test::site_rules {
namespace {

using Catch::Contains;
using nlohmann::json;

constexpr std::string_view kCrystal = R"(units lj
lattice fcc 0.9
region box block 0 8 0 8 0 8
create_box 1 box
create_atoms 1 box
mass 1 1
velocity all create 0.7 3
pair_style lj/cut 2.5
pair_coeff 1 1 1 1
fix move all nve
run 400
)";

json status_of(const Cluster& cluster) {
  const Finished status = cluster.run("skelcast status --json", "root");
  return status.status == 0 ? json::parse(status.out) : json::object();
}

std::string trouble_of(const Cluster& cluster) { return status_of(cluster).value("trouble", json()).dump(); }

/// A row of CHECK|VERDICT|DETAIL|REMEDY for each finding.
std::string doctor(const Cluster& cluster, const std::string& options = "") {
  const Finished finished = cluster.run("skelcast doctor -nP " + options, "root");
  CHECK(finished.status == (finished.out.find("|failure|") == std::string::npos ? 0 : 1));
  return finished.out;
}

void check_that_all_is_well(const Cluster& cluster) {
  CHECK_THAT(doctor(cluster), Contains("survey|ok|") && Contains("probe|ok|") && !Contains("|failure|"));
  CHECK(status_of(cluster).at("healthy") == true);
}

/// The lines of docs/install.md that begin so, as one command.
std::string documented(const std::string& start) {
  return output_of(
      fmt::format("grep -oP '^ *\\K{}.*' {}", start, shell_word(source_path("docs/install.md").string())));
}

}  // namespace

TEST_CASE("the steps of install.md bring classes and probes to a strict site, and no user pays for them") {
  if (!can_run_clusters()) return;
  const Cluster cluster = Cluster::start(
      "--site --root-squash --no-daemon --node a --node b --set DisableRootJobs=YES --set "
      "EnforcePartLimits=ALL");
  cluster.ask("scontrol update PartitionName=batch AllowAccounts=physics,chemistry", "root");
  cluster.ask(
      "sacctmgr -i delete user skelcast && sacctmgr -i delete account skelcast && sacctmgr -i delete qos "
      "skelcast",
      "root");
  cluster.control("start skelcastd");
  wait_until("status gives Slurm's refusal",
             [&] { return Contains("Invalid account").match(trouble_of(cluster)); });
  CHECK_THAT(doctor(cluster, "--no-jobs"),
             Contains("accounting|failure|") && Contains("sacctmgr -i add user skelcast"));

  cluster.ask("set -e\n" + documented("sacctmgr -i add"), "root");
  const Finished survey = cluster.run("skelcast nodes survey", "root");
  CHECK(survey.status == 1);
  CHECK_THAT(survey.out, Contains("Trouble: the survey of"));
  CHECK_THAT(doctor(cluster),
             Contains("AllowAccounts=physics,chemistry,skelcast") && Contains("probe|failure|"));

  cluster.ask("scontrol create " + documented("PartitionName=skelcast"), "root");
  check_that_all_is_well(cluster);
  cluster.control("wait");

  // news may have two jobs submitted, and has two while the first one's skeleton is probed.
  cluster.directory().write("crystal.in", kCrystal);
  const std::string body = "srun lmp -in crystal.in -log none";
  const core::JobId first = cluster.submit("-n2", body, "news");
  REQUIRE(cluster.wait_for_end(first).at("JobState") == "COMPLETED");
  const core::JobId second = cluster.submit("-n2 --begin now+1hour", body, "news");
  const core::JobId third = cluster.submit("-n2 --begin now+1hour", body, "news");
  wait_until("a probe has finished", [&] { return status_of(cluster).at("probes").at("finished") > 0; });

  const auto accounted = [&](const std::string& name) {
    return cluster.ask("sacct -aXnP -o User,Account,QOS --name " + name + " | sort -u", "root");
  };
  wait_until("slurmdbd has the probe", [&] { return !accounted("skelcast-probe").empty(); });
  CHECK(accounted("skelcast-probe,skelcast-survey") == "skelcast|skelcast|skelcast");
  CHECK(cluster.ask("squeue -h -t all -o %i | sort -n | xargs", "news") ==
        fmt::format("{} {} {}", text(first), text(second), text(third)));
  CHECK_THAT(cluster.ask("sacct -XnP -o JobName", "news"), !Contains("skelcast"));
  CHECK(cluster.ask("sshare -nP -o RawUsage -A skelcast,physics | sort -u", "root") == "0");
}

TEST_CASE("doctor and status name what keeps probes and surveys from running, until it is mended") {
  if (!can_run_clusters()) return;
  const Cluster cluster = Cluster::start(
      "--site --node a --node b --node c --set EnforcePartLimits=ALL --set "
      "SelectTypeParameters=CR_CPU_Memory --set MaxMemPerCPU=2000");

  cluster.ask("scontrol update PartitionName=batch AllocNodes=login AllowQos=normal", "root");
  CHECK_THAT(doctor(cluster),
             Contains("AllowQos=normal,skelcast AllocNodes=login,ctl") && Contains("survey|failure|"));
  CHECK_THAT(trouble_of(cluster), Contains("probes cannot run"));
  // One partition that admits them is enough, though Slurm refuses a list with the other.
  cluster.ask("scontrol create PartitionName=other Nodes=ALL AllowAccounts=skelcast MaxMemPerNode=1000",
              "root");
  check_that_all_is_well(cluster);

  cluster.control("set probe_qos=metered partitions=batch:debug");
  wait_until("status names the partition",
             [&] { return Contains("names debug").match(trouble_of(cluster)); });
  CHECK_THAT(doctor(cluster),
             Contains("set QOS+=metered") && Contains("Invalid qos") && Contains("scope|failure|"));
  cluster.control("set probe_qos= partitions=");

  const std::string spool = shell_word(cluster.path("spool").string());
  const std::string program = shell_word((cluster.path("prefix") / "bin/skelcast-survey").string());
  cluster.ask("chmod 1777 " + spool, "root");
  CHECK_THAT(doctor(cluster), Contains("chmod 1733"));
  CHECK_THAT(trouble_of(cluster), Contains("must have mode 1733"));
  cluster.ask("chmod 1733 " + spool, "root");

  const auto crash = cluster.directory().write("crash", "#!/bin/sh\nkill -SEGV $$\n");
  std::filesystem::permissions(crash, std::filesystem::perms{0755});
  cluster.control("run --host b mount --bind crash " + program);
  CHECK(cluster.run("skelcast nodes survey b", "root").status == 1);
  CHECK_THAT(cluster.ask("skelcast nodes list"), Contains("Trouble: the survey of b failed"));
  CHECK_THAT(trouble_of(cluster), Contains("the survey of b failed"));
  // It is tried again at once, and that failure must not arrive after the mending.
  wait_until("the survey has given up",
             [&] { return status_of(cluster).at("nodes").at("surveying") == false; });
  cluster.control("run --host b umount --lazy " + program);
  check_that_all_is_well(cluster);
}

TEST_CASE("a probe and a survey get past a long queue, a slow scheduler, little memory and a moved srun") {
  if (!can_run_clusters()) return;
  const Cluster cluster = Cluster::start(
      "--node a --node b --node c --node d --set SelectTypeParameters=CR_CPU_Memory --set DefMemPerNode=8 "
      "--set JobAcctGatherType=jobacct_gather/linux --set JobAcctGatherParams=OverMemoryKill --set "
      "JobAcctGatherFrequency=1 --conf 'PartitionName=urgent Nodes=ALL PriorityTier=5'");
  const std::string commands = cluster.directory().path();
  cluster.ask("cp $(which srun sbatch) .", "root");
  for (const char* host : {"ctl", "a", "b", "c", "d"})
    cluster.control(fmt::format("run --host {} sh -c 'mount --bind /dev/null $(which srun)'", host));
  cluster.control("stop skelcastd");
  cluster.control(fmt::format("run --host ctl sh -c 'PATH=$0:$PATH setsid -f skelcastd >daemon.log 2>&1' {}",
                              shell_word(commands)));

  const core::JobId wide = cluster.submit("-N4 -t60 --mem=100", "sleep 3000");
  cluster.wait_for_start(wide);
  CHECK_THAT(doctor(cluster), Contains("probe|skipped|no node is idle") && !Contains("|failure|"));

  cluster.ask("scancel " + text(wide));
  cluster.wait_for_start(cluster.submit("-wa -t60 --mem=100", "sleep 3000"));
  cluster.ask("for job in $(seq 8); do sbatch -p urgent -N4 -t60 --mem=100 --wrap true; done");
  cluster.control("set SchedulerParameters=bf_max_job_test=2,batch_sched_delay=20");
  check_that_all_is_well(cluster);
}

}  // namespace skelcast::test::site_rules
