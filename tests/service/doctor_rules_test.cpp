// doctor's checks of accounting and partitions, and of the jobs that it has the daemon try.
#include <catch2/catch.hpp>

#include "cli/doctor/trial_skeleton.hpp"
#include "skeleton/validate.hpp"
#include "tests/service/sound_setup.hpp"

namespace skelcast::test::diagnosis {
namespace {

using Catch::Contains;

std::string complaint_about_partition(const std::string& key, const std::string& value) {
  return complaint_after([&](Setup& setup) { setup.partitions.front()[key] = value; });
}

std::string complaint_about_settings(const std::string& parameters) {
  return complaint_after([&](Setup& setup) {
    setup.configuration = core::parse_settings((*setup.running)["PriorityParameters"] = parameters);
  });
}

TEST_CASE("a partition's rule that shuts probes out is given as it would have to be") {
  CHECK_THAT(complaint_about_partition("AllowAccounts", "physics"),
             Contains("n[1-4]") && Contains("AllowAccounts=physics,skelcast"));
  CHECK_THAT(complaint_about_partition("DenyAccounts", "skelcast,guests"),
             Contains("DenyAccounts=\"guests\""));
  CHECK_THAT(complaint_about_partition("AllowQos", "normal"), Contains("AllowQos=normal,skelcast"));
  CHECK_THAT(complaint_about_partition("DenyQos", "skelcast"), Contains("DenyQos=\"\""));
  CHECK_THAT(complaint_about_partition("AllowGroups", "staff"), Contains("AllowGroups=staff,skelcast"));
  CHECK_THAT(complaint_about_partition("AllocNodes", "login[1-2]"), Contains("AllocNodes=login[1-2],ctl1"));
  CHECK_THAT(complaint_after([](Setup& setup) {
               setup.partitions.front().insert(
                   {{"MaxCPUsPerNode", "60"}, {"TotalNodes", "4"}, {"TotalCPUs", "256"}});
             }),
             Contains("MaxCPUsPerNode=UNLIMITED"));
  CHECK_THAT(complaint_about_partition("RootOnly", "YES"), Contains("RootOnly=NO"));
  CHECK_THAT(complaint_about_partition("MinNodes", "2"),
             Contains("MinNodes=1") && Contains("PartitionName=skelcast"));
}

TEST_CASE("a closed partition is no fault where probes have another way to its nodes") {
  Setup setup = sound_setup();
  setup.partitions.front()["AllocNodes"] = "ctl[1-2]";
  setup.partitions.push_back(
      {{"PartitionName", "gpu"}, {"Nodes", "n[4-5]"}, {"State", "UP"}, {"AllowAccounts", "physics"}});
  CHECK_THAT(complaints(setup).at(0).detail, Contains("can reach n5:"));

  SECTION("it is out of scope") {
    setup.configuration =
        core::parse_settings((*setup.running)["PriorityParameters"] = "skelcast_partitions=batch");
  }
  SECTION("Skelcast has its own") {
    setup.partitions.push_back({{"PartitionName", "skelcast"}, {"Nodes", "n[1-5]"}, {"State", "UP"}});
  }
  SECTION("it admits the account above") { setup.partitions.back()["AllowAccounts"] = "root"; }
  CHECK(complaints(setup).empty());
}

TEST_CASE("each fault of the service user or its accounting draws one complaint, with its remedy") {
  CHECK_THAT(complaint_after([](Setup& setup) { setup.service_user.reset(); }), Contains("useradd"));
  CHECK_THAT(complaint_after(
                 [](Setup& setup) { setup.spool->owner = setup.service_user.value().id = setup.slurm_user; }),
             Contains("root or SlurmUser"));
  CHECK_THAT(
      complaint_after([](Setup& setup) { setup.accounting = Accounting{}; }),
      Contains("add qos skelcast") && Contains("add account skelcast") && Contains("add user skelcast"));
  CHECK_THAT(complaint_after([](Setup& setup) { setup.accounting.reset(); }), Contains("Start slurmdbd"));
  CHECK_THAT(complaint_about_settings("skelcast_probe_qos=low"), Contains("add qos low"));
  CHECK_THAT(complaint_about_settings("skelcast_probe_qos=normal"), Contains("set QOS+=normal"));
  CHECK_THAT(complaint_after([](Setup& setup) { setup.accounting->qos["skelcast"].preempts = "normal"; }),
             Contains("lets probes preempt"));
  CHECK_THAT(complaint_after([](Setup& setup) {
               setup.accounting->qos["skelcast"].usage_factor = 1;
               setup.accounting->associations.push_back({.account = "skelcast", .user = "alice"});
             }),
             Contains("fair share"));
}

TEST_CASE("a name in the scope that does not exist is a failure") {
  CHECK_THAT(complaint_about_settings("skelcast_partitions=batch:debug"), Contains("names debug"));
  CHECK_THAT(complaint_about_settings("skelcast_accounts=fysics"), Contains("names fysics"));
  CHECK_THAT(complaint_about_settings("skelcast_exclude_qos=urgnet"),
             Contains("skelcast_exclude_qos names urgnet"));
  CHECK_THAT(complaint_after([](Setup& setup) { setup.unknown_users = {"alcie"}; }), Contains("names alcie"));
}

TEST_CASE("preemption by priority is found wherever it is set") {
  CHECK_THAT(complaint_after([](Setup& setup) { (*setup.running)["PreemptMode"] = "REQUEUE,WITHIN"; }),
             Contains("in slurm.conf"));
  CHECK_THAT(complaint_about_partition("PreemptMode", "CANCEL,PRIORITY"), Contains("the partition batch"));
  CHECK_THAT(complaint_after([](Setup& setup) { setup.accounting->qos["normal"].preempt_mode = "within"; }),
             Contains("the QOS normal"));
}

TEST_CASE("a trial fails with Slurm's words, and a busy cluster is no fault") {
  CHECK_THAT(complaint_after([](Setup& setup) {
               setup.survey = {"refused", "Invalid wckey"};
             }),
             Contains("survey: Invalid wckey"));
  CHECK_THAT(complaint_after([](Setup& setup) {
               setup.probe = {"failed", "no pmix"};
             }),
             Contains("skelcast_mpi"));
  CHECK_THAT(complaint_after([](Setup& setup) { setup.probe = {"under_way"}; }), Contains("has not ended"));
  Setup busy = sound_setup();
  busy.survey = busy.probe = {"not_run", "no node is idle"};
  CHECK(complaints(busy).empty());
}

TEST_CASE("the trial's skeleton is one that a replayer accepts") {
  CHECK(skeleton::find_fault(trial_skeleton()) == std::nullopt);
}

}  // namespace
}  // namespace skelcast::test::diagnosis
