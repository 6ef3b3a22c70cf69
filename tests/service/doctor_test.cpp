// doctor: reading slurm.conf and plugin files, and a remedy for each mistake.
#include <catch2/catch.hpp>

#include "core/files.hpp"
#include "tests/service/site.hpp"
#include "tests/service/sound_setup.hpp"

namespace skelcast::test::diagnosis {
namespace {

using Catch::Contains;

std::string complaint_about(const std::string& key, const std::string& value) {
  return complaint_after([&](Setup& setup) { setup.written[key] = (*setup.running)[key] = value; });
}

TEST_CASE("a sound set-up draws no complaint") {
  for (const Finding& finding : diagnose(sound_setup())) CHECK(finding.verdict == Verdict::ok);
}

TEST_CASE("doctor says what the bonus is worth at this site") {
  Setup setup = sound_setup();
  (*setup.running)["PriorityWeightFairShare"] = "50000";
  const std::vector<Finding> findings = diagnose(setup);
  const auto found = std::ranges::find(findings, "bonus", &Finding::check);
  REQUIRE(found != findings.end());
  CHECK_THAT(found->detail, Contains("5000 points") && Contains("10% of the largest weight"));
  CHECK_THAT(complaint_about("PriorityWeightAge", "10"), Contains("multiply every PriorityWeight"));
}

TEST_CASE("each mistake in Slurm's configuration draws one complaint, with its remedy") {
  CHECK_THAT(complaint_about("JobSubmitPlugins", "lua,skelcast2"),
             Contains("Add skelcast to JobSubmitPlugins"));
  CHECK_THAT(complaint_about("PrioritySiteFactorPlugin", ""), Contains("Set PrioritySiteFactorPlugin"));
  CHECK_THAT(complaint_about("PriorityType", "priority/basic"), Contains("Set PriorityType"));
  CHECK_THAT(complaint_after([](Setup& setup) {
               setup.slurm_version = setup.job_submit->built_for = setup.site_factor->built_for =
                   setup.spank->built_for = "22.05.8";
               setup.running->erase("AccountingStorageType");
             }),
             Contains("slurmdbd"));
  CHECK_THAT(complaint_about("MinJobAge", "5 sec"), Contains("MinJobAge=30"));
  CHECK_THAT(complaint_about("AuthInfo", "use_client_ids"), Contains("name service"));
  CHECK_THAT(complaint_about("SchedulerType", "sched/builtin"), Contains("sched/backfill"));
  CHECK_THAT(complaint_about("PrioritySiteFactorParameters", "skelcast_mode=off"), Contains("Move them"));
  CHECK_THAT(complaint_after([](Setup& setup) {
               setup.configuration =
                   core::parse_settings((*setup.running)["PriorityParameters"] = "skelcast_mood=on");
             }),
             Contains("skelcast_mood"));
  CHECK_THAT(
      complaint_after([](Setup& setup) { (*setup.running)["PriorityParameters"] = "skelcast_mode=off"; }),
      Contains("scontrol reconfigure"));
}

TEST_CASE("each fault of a plugin draws one complaint, with its remedy") {
  CHECK_THAT(complaint_after([](Setup& setup) { setup.running->erase("JobSubmitPlugins"); }),
             Contains("has not loaded"));
  CHECK_THAT(complaint_after([](Setup& setup) { setup.job_submit->built_for = "24.11.4"; }),
             Contains("built for Slurm 24.11.4") && Contains("Rebuild"));
  CHECK_THAT(complaint_after([](Setup& setup) { setup.site_factor.reset(); }),
             Contains("scripts/slurm-source"));
  CHECK_THAT(complaint_after([](Setup& setup) { setup.spank_line.reset(); }),
             Contains("optional spank_skelcast.so"));
  CHECK_THAT(complaint_after([](Setup& setup) { setup.spank_line->required = true; }),
             Contains("'optional'"));
}

TEST_CASE("each fault of a folder or of the daemon draws one complaint, with its remedy") {
  CHECK_THAT(complaint_after([](Setup& setup) { setup.state->network_file_system = "NFS"; }),
             Contains("is on NFS"));
  CHECK_THAT(complaint_after([](Setup& setup) { setup.daemon->cache_network_file_system = "NFS"; }),
             Contains("local disk"));
  CHECK_THAT(complaint_after([](Setup& setup) { setup.state->mode = 0700; }),
             Contains("closed to SlurmUser"));
  CHECK_THAT(complaint_after([](Setup& setup) { setup.state->mode = 0777; }), Contains("forge"));
  CHECK_THAT(complaint_after([](Setup& setup) { setup.spool->mode = 01777; }), Contains("chmod 1733"));
  CHECK_THAT(complaint_after([](Setup& setup) { setup.spool->mode = 01755; }), Contains("chmod 1733"));
  CHECK_THAT(complaint_after([](Setup& setup) { setup.spool->owner = 1001; }), Contains("chown skelcast"));
  CHECK_THAT(complaint_after([](Setup& setup) { setup.spool->hangs = true; }), Contains("does not answer"));
  CHECK_THAT(complaint_after([](Setup& setup) {
               setup.backups = {"ctl2"};
               setup.on_backup = true;
             }),
             Contains("after a takeover"));
  CHECK_THAT(complaint_after([](Setup& setup) { setup.daemon->trouble = "the disk is full"; }),
             Contains("the disk is full"));
  CHECK_THAT(complaint_after([](Setup& setup) { setup.spool.reset(); }), Contains("install -d"));
  CHECK_THAT(complaint_after([](Setup& setup) { setup.daemon->version = "0.0.1"; }), Contains("one version"));
}

TEST_CASE("with everything down, doctor still finds a plugin built for another Slurm") {
  if (!can_run_services()) return;
  const TemporaryDirectory directory;
  const std::string folder = directory.path();
  directory.write("plugin.c", "const unsigned plugin_version = 21 << 16 | 8 << 8 | 5;");
  output_of("cd " + shell_word(folder) + " && cc -shared -o job_submit_skelcast.so plugin.c");
  const auto conf = directory.write("slurm.conf",
                                    "ClusterName=test\nSlurmctldHost=localhost\nJobSubmitPlugins=skelcast\n"
                                    "AuthInfo=socket=" +
                                        folder + "/no-munged\nPluginDir=" + folder + "\n");

  const Finished doctor = run("SLURM_CONF=" + shell_word(conf.string()) + " skelcast doctor -nP");
  CHECK(doctor.status == 1);
  CHECK_THAT(doctor.out, Contains("built for Slurm 21.08.5, and this is") && Contains("skelcastd|failure") &&
                             Contains("munge|failure") && Contains("slurm|failure"));

  const std::string library = core::read_file(directory / "job_submit_skelcast.so", 1 << 20);
  for (std::size_t size = 0; size < library.size() / 2; size += 97) {
    REQUIRE(slurm_version_in(library.substr(0, size)).empty());
  }
}

TEST_CASE("slurm.conf is read as Slurm reads it") {
  const TemporaryDirectory directory;
  directory.write("alpha.conf", "priorityparameters = \"skelcast_port=7000,skelcast_mode=off\"\r\n");
  const slurm::SlurmConf conf(
      directory.write("slurm.conf",
                      "ClusterName=alpha  SLURMCTLDHOST=ctl(10.0.0.1) # SlurmUser=nobody\n"
                      "SlurmctldHost=backup\n"
                      "AuthInfo=ttl=60,\\\n"
                      "socket=/run/a\\#b\n"
                      "PartitionName=batch PriorityType=none\n"
                      "include %c.conf"));
  CHECK(conf.value("PriorityParameters") == "skelcast_port=7000,skelcast_mode=off");
  CHECK(conf.value("PriorityType").empty());
  CHECK(conf.controllers().at(0).address == "10.0.0.1");
  CHECK(conf.controllers().at(1).address == "backup");
  CHECK(conf.munge_socket() == "/run/a#b");
  CHECK(conf.slurm_user() == 0);
  CHECK_THROWS_WITH(slurm::SlurmConf(directory.write("loop.conf", "Include loop.conf")),
                    Contains("include itself"));
}

}  // namespace
}  // namespace skelcast::test::diagnosis
