// Each check returns the first thing wrong in its area. `diagnose` gives it its name.
#include "cli/doctor/diagnosis.hpp"

#include <fmt/core.h>
#include <sys/stat.h>

#include <algorithm>
#include <array>
#include <boost/tokenizer.hpp>

#include "core/installation.hpp"

namespace skelcast::cli::doctor {
namespace checks {
namespace {

Finding ok(std::string detail) { return {.detail = std::move(detail)}; }

Finding skipped(std::string detail) { return {.verdict = Verdict::skipped, .detail = std::move(detail)}; }

Finding warning(std::string detail, std::string remedy) {
  return {.verdict = Verdict::warning, .detail = std::move(detail), .remedy = std::move(remedy)};
}

Finding failure(std::string detail, std::string remedy) {
  return {.verdict = Verdict::failure, .detail = std::move(detail), .remedy = std::move(remedy)};
}

std::string value_of(const Setup::Keys& keys, const std::string& key) {
  const auto found = keys.find(key);
  return found != keys.end() ? found->second : "";
}

/// What slurmctld runs with, which includes Slurm's defaults, or else what is written.
std::string in_force(const Setup& setup, const std::string& key) {
  return value_of(setup.running ? *setup.running : setup.written, key);
}

bool names_skelcast(const std::string& plugins) {
  const boost::tokenizer names(plugins, boost::char_separator<char>(","));
  return std::any_of(names.begin(), names.end(), [](const std::string& name) {
    return name == "skelcast" || name.ends_with("/skelcast");
  });
}

Finding plugin_file(const Setup& setup, const std::optional<PluginFile>& file, std::string_view name) {
  if (!file) {
    return failure(fmt::format("{} is not in {}", name, setup.plugin_folders),
                   "Install it there, or add its folder, PREFIX/lib/skelcast, to PluginDir in slurm.conf");
  }
  const std::string path = file->path.string();
  if (file->built_for.empty()) return failure(path + " is not a Slurm plugin", "Install Skelcast again");
  if (!setup.slurm_version.empty() && file->built_for != setup.slurm_version) {
    return failure(fmt::format("{} was built for Slurm {}, and this is Slurm {}", path, file->built_for,
                               setup.slurm_version),
                   "Rebuild Skelcast against this Slurm, or take its lines out of Slurm's configuration: "
                   "slurmctld will not start with a plugin of another version");
  }
  return ok(fmt::format("{}, built for Slurm {}", path, file->built_for));
}

/// For a plugin that slurm.conf names.
Finding controller_plugin(const Setup& setup, const std::optional<PluginFile>& file, std::string_view name) {
  if (setup.on_controller) return plugin_file(setup, file, name);
  return ok("it is in slurm.conf; run doctor on the controller to check its file");
}

Finding slurm(const Setup& setup) {
  if (setup.slurm_version.empty()) {
    return failure("scontrol is missing, or cannot read slurm.conf", "Run scontrol --version to see why");
  }
  if (!setup.running) {
    return failure("slurmctld does not answer",
                   "Start it. If it stops at once, see its log and the plugins below");
  }
  return ok(fmt::format("Slurm {}; slurmctld answers", setup.slurm_version));
}

Finding job_submit(const Setup& setup) {
  if (!names_skelcast(value_of(setup.written, "JobSubmitPlugins"))) {
    return failure("JobSubmitPlugins does not name skelcast, so no job is recognised",
                   "Add skelcast to JobSubmitPlugins in slurm.conf, and restart slurmctld");
  }
  Finding found = controller_plugin(setup, setup.job_submit, "job_submit_skelcast.so");
  if (found.verdict == Verdict::ok && !names_skelcast(in_force(setup, "JobSubmitPlugins"))) {
    return failure("slurm.conf names the plugin, but slurmctld has not loaded it", "Restart slurmctld");
  }
  return found;
}

/// slurmctld does not tell clients which site factor plugin it has loaded.
Finding site_factor(const Setup& setup) {
  const std::string written = value_of(setup.written, "PrioritySiteFactorPlugin");
  if (!names_skelcast(written)) {
    return warning("PrioritySiteFactorPlugin is not skelcast, so a bonus outlives a daemon that has died",
                   "Set PrioritySiteFactorPlugin=skelcast in slurm.conf, and restart slurmctld");
  }
  Finding found = controller_plugin(setup, setup.site_factor, "the site_factor plugin");
  if (setup.on_controller && !setup.site_factor) {
    found.remedy += ". It is built only where Slurm's source is at hand: see scripts/slurm-source";
  }
  return found;
}

Finding spank(const Setup& setup) {
  const std::string file = setup.plugstack.string();
  if (!setup.spank_line) {
    return failure(file + " does not name spank_skelcast.so, so no job is traced",
                   "Add the line 'optional spank_skelcast.so' to it, on every node");
  }
  Finding found = plugin_file(setup, setup.spank, setup.spank_line->plugin);
  if (found.verdict == Verdict::ok && setup.spank_line->required) {
    return warning(file + " makes the plugin required, so a fault in it would fail jobs",
                   "Change 'required' to 'optional'");
  }
  return found;
}

Finding priority(const Setup& setup) {
  if (in_force(setup, "PriorityType") != "priority/multifactor") {
    return failure("PriorityType is not priority/multifactor, so site factors and promotion have no effect",
                   "Set PriorityType=priority/multifactor in slurm.conf, and restart slurmctld");
  }
  const bool counts_on_age = in_force(setup, "PriorityWeightAge").find_first_not_of('0') != std::string::npos;
  if (counts_on_age && setup.slurm_version.starts_with("22.05") &&
      !in_force(setup, "AccountingStorageType").ends_with("slurmdbd")) {
    return warning(
        "without slurmdbd, Slurm 22.05 ignores PriorityWeightAge, so waiting never outweighs a bonus",
        "Set up slurmdbd, or set PriorityWeightAge=0, and Skelcast ages jobs itself");
  }
  return ok("priority/multifactor");
}

Finding backfill(const Setup& setup) {
  const std::string scheduler = in_force(setup, "SchedulerType");
  if (scheduler.empty() || scheduler == "sched/backfill") return ok("sched/backfill");
  return warning(
      fmt::format("SchedulerType is {}, which plans no start times and so shows no gaps", scheduler),
      "Set SchedulerType=sched/backfill");
}

std::vector<Finding> settings(const Setup& setup) {
  std::vector<Finding> findings;
  findings.reserve(setup.configuration.problems.size());
  for (const std::string& problem : setup.configuration.problems) {
    findings.push_back(failure(problem, "Correct it in PriorityParameters, and run scontrol reconfigure"));
  }
  if (value_of(setup.written, "PrioritySiteFactorParameters").find("skelcast_") != std::string::npos) {
    findings.push_back(
        failure("settings in PrioritySiteFactorParameters are not read", "Move them to PriorityParameters"));
  }
  if (core::parse_settings(in_force(setup, "PriorityParameters")).settings != setup.configuration.settings) {
    findings.push_back(warning("slurmctld runs with other settings than this host's slurm.conf has",
                               "Copy slurm.conf to every host, and run scontrol reconfigure"));
  }
  if (findings.empty())
    findings.push_back(ok(fmt::format("mode {}", core::name_of(setup.configuration.settings.mode))));
  return findings;
}

Finding spool(const Setup& setup) {
  const std::string path = setup.configuration.settings.spool_dir.string();
  if (!setup.spool) {
    return failure(path + " is not a directory on this host",
                   fmt::format("On a file system that all nodes share, run: install -d -m 1777 {}", path));
  }
  constexpr mode_t kNeeded = S_ISVTX | S_IWOTH | S_IXOTH;
  if ((setup.spool->mode & kNeeded) != kNeeded) {
    return failure(fmt::format("{} has mode {:04o}: every user must be able to add to it, and none to remove "
                               "another's traces",
                               path, setup.spool->mode),
                   "Run: chmod 1777 " + path);
  }
  if (setup.spool->owner != 0 && setup.spool->owner != setup.slurm_user) {
    return failure(
        fmt::format("{} belongs to uid {}, who could replace other users' traces", path, setup.spool->owner),
        "Run: chown root " + path);
  }
  return ok(path);
}

Finding cache(const Setup& setup) {
  const std::string path = setup.configuration.settings.state_dir.string();
  const std::optional<FolderFacts> state = setup.on_controller ? setup.state : std::nullopt;
  std::string network = state ? state->network_file_system : "";
  if (network.empty() && setup.daemon) network = setup.daemon->cache_network_file_system;
  if (!network.empty()) {
    return failure(fmt::format("{} is on {}, where LMDB can corrupt its file", path, network),
                   "Point skelcast_state_dir at a local disk of the controller, and restart skelcastd");
  }
  if (state && (state->mode & (S_IWGRP | S_IWOTH)) != 0) {
    return failure(path + " is writable by others, who could forge the snapshot", "Run: chmod 755 " + path);
  }
  if (state && (state->mode & (S_IXGRP | S_IXOTH)) == 0 && setup.slurm_user != 0 &&
      state->owner != setup.slurm_user) {
    return failure(path + " is closed to SlurmUser, so the plugins cannot read the snapshot",
                   "Run: chmod 755 " + path);
  }
  if (setup.daemon && !setup.daemon->cache_set_aside.empty()) {
    return warning("a damaged cache was moved to " + setup.daemon->cache_set_aside,
                   "Check the disk, and delete that folder; skelcast history import refills the history");
  }
  if (state || setup.daemon) return ok(path + " is on a local disk");
  return skipped(setup.on_controller ? path + " will be made by skelcastd" : "run doctor on the controller");
}

Finding munge(const Setup& setup) {
  if (setup.munge_failure.empty()) return ok("munged answers");
  return failure(setup.munge_failure, "Run munged on this host, with the cluster's key");
}

Finding skelcastd(const Setup& setup) {
  if (!setup.daemon) {
    return failure(setup.daemon_failure,
                   "Start skelcastd on the controller, and open skelcast_port to this host");
  }
  if (setup.daemon->version != core::version()) {
    return failure(
        fmt::format("skelcastd is version {}, and this command {}", setup.daemon->version, core::version()),
        "Install one version on every host, and restart skelcastd");
  }
  if (!setup.daemon->trouble.empty()) {
    return failure("its last pass failed: " + setup.daemon->trouble, "See its log: journalctl -u skelcastd");
  }
  return ok("version " + setup.daemon->version);
}

}  // namespace
}  // namespace checks

std::string_view name_of(Verdict verdict) {
  constexpr std::array kNames{"ok", "skipped", "warning", "failure"};
  return kNames.at(static_cast<std::size_t>(verdict));
}

std::vector<Finding> diagnose(const Setup& setup) {
  std::vector<Finding> findings;
  const auto add = [&](const char* check, Finding finding) {
    finding.check = check;
    findings.push_back(std::move(finding));
  };
  add("slurm", checks::slurm(setup));
  add("job_submit", checks::job_submit(setup));
  add("site_factor", checks::site_factor(setup));
  add("spank", checks::spank(setup));
  add("priority", checks::priority(setup));
  add("backfill", checks::backfill(setup));
  for (Finding& finding : checks::settings(setup)) add("settings", std::move(finding));
  add("spool", checks::spool(setup));
  add("cache", checks::cache(setup));
  add("munge", checks::munge(setup));
  add("skelcastd", checks::skelcastd(setup));
  return findings;
}

}  // namespace skelcast::cli::doctor
