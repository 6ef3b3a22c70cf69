#include "cli/doctor/steps.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "cli/doctor/site_rules.hpp"
#include "core/hostlist.hpp"

namespace skelcast::cli::doctor {
namespace {

std::string with_item(const std::string& list, const std::string& item) {
  return list.empty() ? item : list + "," + item;
}

void add_conf_lines(const Setup& setup, const std::filesystem::path& plugins, Steps& steps) {
  const auto written = [&](const char* key) { return value_of(setup.written, key); };
  const auto set = [&](const char* key, const std::string& value) {
    if (value != written(key)) steps.slurm_conf.push_back(fmt::format("{}={}", key, value));
  };
  if (!setup.job_submit && setup.running)
    steps.slurm_conf.push_back(fmt::format("PluginDir={}:{}", setup.plugin_folders, plugins.string()));
  if (!setup.job_submit && !setup.running)
    steps.warnings.push_back(
        fmt::format("add {} to PluginDir, after Slurm's own directory", plugins.string()));
  if (std::ranges::count(core::comma_separated(written("JobSubmitPlugins")), "skelcast") == 0)
    set("JobSubmitPlugins", with_item(written("JobSubmitPlugins"), "skelcast"));
  if (!setup.in_force("PriorityType").ends_with("multifactor")) set("PriorityType", "priority/multifactor");

  const std::string site_factor = written("PrioritySiteFactorPlugin");
  if (site_factor.empty() || site_factor.ends_with("none")) {
    set("PrioritySiteFactorPlugin", "skelcast");
  } else if (!site_factor.ends_with("skelcast")) {
    steps.warnings.push_back(fmt::format(
        "PrioritySiteFactorPlugin is {}, and Slurm takes only one; Skelcast leaves its factors alone",
        site_factor));
  }

  std::string parameters = written("PriorityParameters");
  if (parameters.find("skelcast_") == std::string::npos)
    parameters = with_item(parameters, "skelcast_mode=shadow");
  if (const std::filesystem::path& spool = setup.settings().spool_dir;
      spool != core::parse_settings(parameters).settings.spool_dir)
    parameters = with_item(parameters, "skelcast_spool_dir=" + spool.string());
  set("PriorityParameters", parameters);
}

void add_accounting_lines(const Setup& setup, Steps& steps) {
  const std::string& name = setup.settings().probe_user;
  if (!setup.has_slurmdbd()) return;
  const Accounting stored = setup.accounting.value_or(Accounting{});
  if (std::ranges::count(stored.associations, name, &Association::user) > 0) return;
  if (!stored.qos.contains(name))
    steps.sacctmgr.push_back(fmt::format("sacctmgr -i add qos {} UsageFactor=0", name));
  if (std::ranges::count(stored.associations, name, &Association::account) == 0)
    steps.sacctmgr.push_back(fmt::format("sacctmgr -i add account {} Fairshare=0", name));
  steps.sacctmgr.push_back(fmt::format("sacctmgr -i add user {0} Account={0} QOS={0} DefaultQOS={0}", name));
}

}  // namespace

Steps steps_for(const Setup& setup, const std::filesystem::path& plugins) {
  Steps steps;
  const core::Settings& settings = setup.settings();
  if (!setup.service_user)
    steps.user.push_back(fmt::format("useradd --system --uid 64731 --user-group --shell /usr/sbin/nologin {}",
                                     settings.probe_user));
  if (!setup.spool || !setup.service_user || setup.spool->owner != setup.service_user->id ||
      (setup.spool->mode & 01777U) != 01733U)
    steps.directories.push_back(
        fmt::format("install -d -o {} -m 1733 {}", settings.probe_user, settings.spool_dir.string()));
  if (setup.on_controller && !setup.state)
    steps.directories.push_back("install -d -m 755 " + settings.state_dir.string());
  if (settings.spool_dir == core::Settings{}.spool_dir &&
      (!setup.spool || setup.spool->network_file_system.empty()))
    steps.warnings.push_back("every node must share the spool, and " + settings.spool_dir.string() +
                             " looks local; name another with --spool");
  add_accounting_lines(setup, steps);
  add_conf_lines(setup, plugins, steps);
  if (const auto line = checks::partition_line_if_needed(setup)) steps.slurm_conf.push_back(*line);
  if (!setup.spank_line)
    steps.plugstack_conf.push_back("optional " + (plugins / "spank_skelcast.so").string());
  return steps;
}

}  // namespace skelcast::cli::doctor
