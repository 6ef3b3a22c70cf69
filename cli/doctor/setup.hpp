// The facts about a host's set-up that `skelcast doctor` judges. Gathering them changes nothing, and needs
// neither the daemon nor slurmctld.
#pragma once

#include <sys/types.h>

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "cli/doctor/plugin_file.hpp"
#include "cli/doctor/slurm_facts.hpp"
#include "core/settings.hpp"
#include "slurm/slurm_conf.hpp"

namespace skelcast::cli::doctor {

struct FolderFacts {
  uid_t owner = 0;
  mode_t mode = 0;
  /// Empty on a local disk.
  std::string network_file_system;
  /// Its file system gave no answer, so the rest is unknown.
  bool hangs = false;
};

struct ServiceUser {
  uid_t id = 0;
  /// Its own comes first.
  std::vector<std::string> groups;
};

/// How a job of the daemon's trial ended.
struct TrialFacts {
  /// One of not_run, under_way, passed, refused and failed.
  std::string state = "not_run";
  std::string detail;
};

struct SpankLine {
  bool required = false;
  std::string plugin;
};

/// What a running daemon said of itself.
struct DaemonFacts {
  std::string version;
  std::string trouble;
  std::string cache_network_file_system;
  std::string cache_set_aside;
};

struct Setup {
  /// The keys that matter to Skelcast, spelled as in slurm.conf(5). An unset one is empty.
  Keys written;
  /// As slurmctld holds them. Nothing when it does not answer.
  std::optional<Keys> running;
  core::ParsedSettings configuration;
  /// Empty when Slurm's commands are not installed.
  std::string slurm_version;
  /// The state directory and two of the plugins exist only there.
  bool on_controller = false;
  bool on_backup = false;
  std::string controller;
  std::vector<std::string> backups;
  uid_t slurm_user = 0;
  /// Root or SlurmUser. Slurm may hide partitions and associations from anybody else.
  bool administrator = false;

  std::vector<Keys> partitions;
  /// Nothing when slurmdbd was not asked, or does not answer.
  std::optional<Accounting> accounting;
  std::optional<ServiceUser> service_user;
  /// Those named in the scope who have no account on this host.
  std::vector<std::string> unknown_users;

  std::string plugin_folders;
  std::filesystem::path plugstack;
  std::optional<SpankLine> spank_line;
  std::optional<PluginFile> job_submit;
  std::optional<PluginFile> site_factor;
  std::optional<PluginFile> spank;

  std::optional<FolderFacts> spool;
  std::optional<FolderFacts> state;
  bool sees_snapshot = false;

  /// Why this host gives no credentials. Empty when it does.
  std::string credential_failure;
  std::optional<DaemonFacts> daemon;
  /// Why there are no DaemonFacts.
  std::string daemon_failure;
  TrialFacts survey;
  TrialFacts probe;

  [[nodiscard]] const core::Settings& settings() const { return configuration.settings; }
  /// What slurmctld runs with, which includes Slurm's defaults, or else what is written.
  [[nodiscard]] std::string in_force(const std::string& key) const {
    return value_of(running ? *running : written, key);
  }
  [[nodiscard]] bool has_slurmdbd() const { return in_force("AccountingStorageType").ends_with("slurmdbd"); }
};

/// Fills in all but the daemon's part. `spool` stands in for the one in the settings.
[[nodiscard]] Setup gather_setup(const slurm::SlurmConf& conf,
                                 const std::optional<std::filesystem::path>& spool = {});

}  // namespace skelcast::cli::doctor
