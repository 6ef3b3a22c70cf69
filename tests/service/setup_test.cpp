// What `skelcast setup` tells a site to do.
#include <fmt/format.h>
#include <unistd.h>

#include "cli/doctor/steps.hpp"
#include "tests/service/site.hpp"
#include "tests/service/sound_setup.hpp"

namespace skelcast::test::setup_steps {

using namespace diagnosis;
using Lines = std::vector<std::string>;

TEST_CASE("a site that has done everything is told nothing") {
  Setup setup = sound_setup();
  setup.written["PriorityParameters"] = "skelcast_mode=active";
  const Steps steps = steps_for(setup, "/opt/lib");
  for (const Lines& lines :
       {steps.user, steps.directories, steps.sacctmgr, steps.slurm_conf, steps.plugstack_conf})
    CHECK(lines.empty());
}

TEST_CASE("a new site gets whole lines that keep what it has, and a partition where its own are closed") {
  Setup setup = sound_setup();
  setup.written = {{"JobSubmitPlugins", "lua"}, {"PriorityParameters", "other=1"}};
  setup.configuration.settings.spool_dir = "/shared/spool";
  setup.partitions.front()["AllowAccounts"] = "physics";
  setup.accounting->associations.clear();
  setup.plugin_folders = "/usr/lib64/slurm";
  setup.job_submit.reset();
  setup.spank_line.reset();
  setup.spool.reset();
  const Steps steps = steps_for(setup, "/opt/lib");
  CHECK(steps.slurm_conf ==
        Lines{"PluginDir=/usr/lib64/slurm:/opt/lib", "JobSubmitPlugins=lua,skelcast",
              "PrioritySiteFactorPlugin=skelcast",
              "PriorityParameters=other=1,skelcast_mode=shadow,skelcast_spool_dir=/shared/spool",
              "PartitionName=skelcast Nodes=ALL Hidden=YES AllowGroups=skelcast PriorityTier=0"});
  CHECK(steps.sacctmgr.size() == 2);
  CHECK(steps.directories == Lines{"install -d -o skelcast -m 1733 /shared/spool"});
  CHECK(steps.plugstack_conf == Lines{"optional /opt/lib/spank_skelcast.so"});
}

TEST_CASE("setup makes the spool, and refuses a directory that holds other files") {
  if (!can_be_other_users()) return;
  const TemporaryDirectory directory;
  const auto conf = directory.write(
      "slurm.conf", "SlurmctldHost=ctl(127.0.0.1)\nPriorityParameters=skelcast_probe_user=nobody\n");
  const auto apply = [&](const std::filesystem::path& spool) {
    return run(fmt::format("SLURM_CONF={} skelcast setup --apply --spool {}", shell_word(conf.string()),
                           shell_word(spool.string())));
  };
  const Finished made = apply(directory / "spool");
  CHECK_THAT(made.out, Catch::Contains("skelcast_spool_dir=") && !Catch::Contains("install -d"));
  CHECK(output_of("stat -c '%U %a' " + shell_word((directory / "spool").string())) == "nobody 1733\n");
  CHECK_THAT(apply(directory.path()).err, Catch::Contains("holds other files"));
}

}  // namespace skelcast::test::setup_steps
