// Each check returns the first thing wrong in its area. `diagnose` gives it its name.
#include "cli/doctor/diagnosis.hpp"

#include <fmt/format.h>
#include <sys/stat.h>

#include <algorithm>
#include <array>
#include <boost/tokenizer.hpp>
#include <cstdlib>

#include "cli/doctor/site_rules.hpp"
#include "core/installation.hpp"
#include "core/priority_weights.hpp"

namespace skelcast::cli::doctor {
namespace checks {
namespace {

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
  if (setup.on_controller || setup.on_backup) return plugin_file(setup, file, name);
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
  if (found.verdict == Verdict::ok && !names_skelcast(setup.in_force("JobSubmitPlugins"))) {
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
  if (setup.in_force("PriorityType") != "priority/multifactor") {
    return failure("PriorityType is not priority/multifactor, so site factors and promotion have no effect",
                   "Set PriorityType=priority/multifactor in slurm.conf, and restart slurmctld");
  }
  const bool counts_on_age = setup.in_force("PriorityWeightAge").find_first_not_of('0') != std::string::npos;
  if (counts_on_age && setup.slurm_version.starts_with("22.05") && !setup.has_slurmdbd()) {
    return warning(
        "without slurmdbd, Slurm 22.05 ignores PriorityWeightAge, so waiting never outweighs a bonus",
        "Set up slurmdbd, or set PriorityWeightAge=0, and Skelcast ages jobs itself");
  }
  return ok("priority/multifactor");
}

Finding bonus(const Setup& setup) {
  core::SiteWeights weights;
  try {
    weights = core::priority_weights([&](const std::string& key) { return setup.in_force(key); }).site;
  } catch (const std::runtime_error& error) {
    return skipped(error.what());
  }
  const core::Seconds most = setup.settings().max_bonus;
  if (most <= core::Seconds{0}) return ok("skelcast_max_bonus is 0, so no job has a bonus");
  const double usual = weights.bonus_points(std::min(most, core::kUsualFullBonus));
  std::string worth = fmt::format("a short job gains up to {:.0f} points", usual);
  if (weights.age > 0)
    worth += fmt::format(", as for waiting {}",
                         core::format_duration(weights.max_age * std::min(1.0, usual / weights.age)));
  if (weights.largest_other > 0)
    worth +=
        fmt::format(", or {:.0f}% of the largest weight besides age", 100 * usual / weights.largest_other);
  if (const double busy = weights.bonus_points(most); busy > usual)
    worth += fmt::format("; {:.0f} points once waits here are long", busy);
  if (weights.largest_other > 0)
    worth += fmt::format("; a wide or overdue job at most {:.0f}", weights.most_points());
  // Factors are whole numbers.
  constexpr double kFewestUsefulPoints = 20;
  if (usual >= kFewestUsefulPoints) return ok(worth);
  return warning(worth + ", which is too few to tell jobs apart",
                 "Raise skelcast_max_bonus, or multiply every PriorityWeight in slurm.conf by 1000");
}

Finding backfill(const Setup& setup) {
  const std::string scheduler = setup.in_force("SchedulerType");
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
  if (core::parse_settings(setup.in_force("PriorityParameters")).settings != setup.configuration.settings) {
    findings.push_back(warning("slurmctld runs with other settings than this host's slurm.conf has",
                               "Copy slurm.conf to every host, and run scontrol reconfigure"));
  }
  if (findings.empty()) findings.push_back(ok(fmt::format("mode {}", core::name_of(setup.settings().mode))));
  return findings;
}

Finding job_age(const Setup& setup) {
  constexpr long kEnough = 30;
  const long seconds = std::strtol(setup.in_force("MinJobAge").c_str(), nullptr, 10);
  if (seconds == 0 || seconds >= kEnough) return ok("ended jobs stay listed long enough to be learnt from");
  return warning(
      fmt::format("MinJobAge is {} s, so jobs that end during a slow pass or a restart teach nothing",
                  seconds),
      fmt::format("Set MinJobAge={} or more in slurm.conf", kEnough));
}

Finding backup(const Setup& setup) {
  if (setup.backups.empty()) return ok("there is no backup controller");
  const std::string path = setup.settings().state_dir.string();
  if (!setup.on_backup) {
    return skipped(fmt::format("run doctor on {} too, which needs the plugins and a view of {}",
                               fmt::join(setup.backups, " and "), path));
  }
  if (setup.sees_snapshot) return ok("this backup controller sees " + path);
  return warning(
      fmt::format("this backup controller does not see {}, so after a takeover no job is steered", path),
      fmt::format("Export it from {0}, and run here: mount -o ro,soft {0}:{1} {1}", setup.controller, path));
}

Finding spool(const Setup& setup) {
  const std::string path = setup.settings().spool_dir.string();
  const std::string& user = setup.settings().probe_user;
  if (!setup.spool) {
    return failure(
        path + " is not a directory on this host",
        fmt::format("On the server of a file system that all nodes share, run: install -d -o {} -m 1733 {}",
                    user, path));
  }
  if (setup.spool->hangs) return failure(path + " does not answer", "Bring its file server back");
  const std::string remedy =
      fmt::format("Run, on its file server if root is squashed: chown {0} {1} && chmod 1733 {1}", user, path);
  if (setup.service_user && setup.spool->owner != setup.service_user->id) {
    return failure(
        fmt::format("{} belongs to uid {}, and only {} may keep it", path, setup.spool->owner, user), remedy);
  }
  if ((setup.spool->mode & ~S_ISGID) != 01733) {
    return failure(
        fmt::format("{} has mode {:04o}: every user must be able to add to it, and none to list it or to "
                    "remove another's traces",
                    path, setup.spool->mode),
        remedy);
  }
  return ok(path);
}

Finding cache(const Setup& setup) {
  const std::string path = setup.settings().state_dir.string();
  const std::optional<FolderFacts> state = setup.on_controller ? setup.state : std::nullopt;
  if (state && state->hangs) return failure(path + " does not answer", "Check its disk");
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
  if (!setup.credential_failure.empty())
    return failure(setup.credential_failure,
                   "Run munged on this host, or under auth/slurm sackd, with the cluster's key");
  if (setup.in_force("AuthInfo").find("use_client_ids") == std::string::npos)
    return ok("this host gives credentials");
  return warning(
      "under AuthInfo=use_client_ids the controller need not know a user, but skelcastd reads a user's "
      "traces only if it does",
      "Give the controller the cluster's name service, so that `getent passwd USER` answers there");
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
    return failure(setup.daemon->trouble,
                   "Mend any other failure first. Its log has more: journalctl -u skelcastd");
  }
  return ok("version " + setup.daemon->version);
}

Finding trial(const TrialFacts& job, const std::string& if_it_fails) {
  if (job.state == "passed") return ok(job.detail);
  if (job.state == "not_run") return skipped(job.detail);
  if (job.state == "failed") return failure(job.detail, if_it_fails);
  if (job.state == "under_way")
    return failure("it has not ended", "See whether slurmctld and the spool answer: journalctl -u skelcastd");
  return failure(job.detail,
                 "Mend any failure above. If there is none, exempt the service user from the limit or the "
                 "job_submit rule that Slurm names here");
}

Finding survey(const Setup& setup) {
  return trial(setup.survey,
               fmt::format("Check that the node has Skelcast at the controller's path, the user {} with the "
                           "controller's uid, and {}",
                           setup.settings().probe_user, setup.settings().spool_dir.string()));
}

Finding probe(const Setup& setup) {
  return trial(
      setup.probe,
      fmt::format("If the survey passes, check that the nodes have Open MPI, that `srun --mpi=list` has {} "
                  "(skelcast_mpi), and that {} can write to skelcast_probe_scratch",
                  setup.settings().mpi, setup.settings().probe_user));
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
  add("bonus", checks::bonus(setup));
  add("backfill", checks::backfill(setup));
  add("preemption", checks::preemption(setup));
  add("job_age", checks::job_age(setup));
  add("backup", checks::backup(setup));
  for (Finding& finding : checks::settings(setup)) add("settings", std::move(finding));
  for (Finding& finding : checks::scope(setup)) add("scope", std::move(finding));
  add("service_user", checks::service_user(setup));
  add("accounting", checks::accounting(setup));
  for (Finding& finding : checks::partitions(setup)) add("partitions", std::move(finding));
  add("spool", checks::spool(setup));
  add("cache", checks::cache(setup));
  add("munge", checks::munge(setup));
  add("skelcastd", checks::skelcastd(setup));
  add("survey", checks::survey(setup));
  add("probe", checks::probe(setup));
  return findings;
}

}  // namespace skelcast::cli::doctor
