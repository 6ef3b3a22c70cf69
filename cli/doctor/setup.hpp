// The facts about a host's set-up that `skelcast doctor` judges. Gathering them changes nothing, and needs
// neither the daemon nor slurmctld.
#pragma once

#include <sys/types.h>

#include <filesystem>
#include <map>
#include <optional>
#include <string>

#include "cli/doctor/plugin_file.hpp"
#include "core/settings.hpp"
#include "slurm/slurm_conf.hpp"

namespace skelcast::cli::doctor {

struct FolderFacts {
  uid_t owner = 0;
  mode_t mode = 0;
  /// Empty on a local disk.
  std::string network_file_system;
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
  using Keys = std::map<std::string, std::string>;

  Keys written;
  /// As slurmctld holds them. Nothing when it does not answer.
  std::optional<Keys> running;
  core::ParsedSettings configuration;
  /// Empty when Slurm's commands are not installed.
  std::string slurm_version;
  /// The state directory and two of the plugins exist only there.
  bool on_controller = false;
  uid_t slurm_user = 0;

  std::string plugin_folders;
  std::filesystem::path plugstack;
  std::optional<SpankLine> spank_line;
  std::optional<PluginFile> job_submit;
  std::optional<PluginFile> site_factor;
  std::optional<PluginFile> spank;

  std::optional<FolderFacts> spool;
  std::optional<FolderFacts> state;

  /// Why MUNGE does not work. Empty when it does.
  std::string munge_failure;
  std::optional<DaemonFacts> daemon;
  /// Why there are no DaemonFacts.
  std::string daemon_failure;
};

/// Fills in all but the daemon's part.
[[nodiscard]] Setup gather_setup(const slurm::SlurmConf& conf);

}  // namespace skelcast::cli::doctor
