#include "cli/doctor/setup.hpp"

#include <glob.h>
#include <grp.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <fstream>
#include <future>
#include <sstream>
#include <thread>

#include "core/account.hpp"
#include "core/file_system.hpp"
#include "core/this_process.hpp"
#include "rpc/credentials.hpp"
#include "rpc/socket.hpp"

namespace skelcast::cli::doctor {
namespace {

constexpr std::array kWatchedKeys{"JobSubmitPlugins",
                                  "PrioritySiteFactorPlugin",
                                  "PrioritySiteFactorParameters",
                                  "PriorityParameters",
                                  "PriorityType",
                                  "PriorityWeightAge",
                                  "PriorityWeightAssoc",
                                  "PriorityWeightFairShare",
                                  "PriorityWeightJobSize",
                                  "PriorityWeightPartition",
                                  "PriorityWeightQOS",
                                  "PriorityMaxAge",
                                  "SchedulerType",
                                  "AccountingStorageType",
                                  "AuthInfo",
                                  "MinJobAge"};

/// Slurm's default is compiled into it. These are the ones that packages and `make install` choose.
constexpr const char* kUsualPluginFolders =
    "/usr/lib/x86_64-linux-gnu/slurm-wlm:/usr/lib/aarch64-linux-gnu/slurm-wlm:/usr/lib/x86_64-linux-gnu/"
    "slurm:"
    "/usr/lib64/slurm:/usr/lib/slurm:/usr/local/lib/slurm";

/// scontrol would keep trying a closed port for ten seconds.
bool a_controller_listens(const slurm::SlurmConf& conf) {
  std::uint16_t port = 6817;
  // Of a range, this takes the first.
  const std::string written = conf.value("SlurmctldPort");
  std::from_chars(written.data(), written.data() + written.size(), port);
  return std::ranges::any_of(conf.controllers(), [&](const slurm::Controller& controller) {
    try {
      std::ignore = rpc::Socket::connect(controller.address, port, rpc::deadline_in(std::chrono::seconds(5)));
      return true;
    } catch (const rpc::NetworkError&) {
      return false;
    }
  });
}

std::vector<std::filesystem::path> files_matching(const std::filesystem::path& pattern) {
  glob_t found{};
  glob(pattern.c_str(), 0, nullptr, &found);
  std::vector<std::filesystem::path> files(found.gl_pathv, found.gl_pathv + found.gl_pathc);
  globfree(&found);
  return files;
}

std::optional<SpankLine> find_spank_line(const std::filesystem::path& file, int includes_left) {
  std::ifstream lines(file);
  for (std::string line; std::getline(lines, line);) {
    std::istringstream words(line.substr(0, line.find('#')));
    std::string verb;
    std::string name;
    words >> verb >> name;
    if (name.ends_with("spank_skelcast.so")) return SpankLine{.required = verb == "required", .plugin = name};
    if (verb != "include" || includes_left == 0) continue;
    for (const std::filesystem::path& included : files_matching(file.parent_path() / name)) {
      if (auto found = find_spank_line(included, includes_left - 1)) return found;
    }
  }
  return std::nullopt;
}

void gather_plugins(const slurm::SlurmConf& conf, Setup& setup) {
  setup.plugin_folders = conf.value("PluginDir");
  if (setup.plugin_folders.empty() && setup.running) setup.plugin_folders = (*setup.running)["PluginDir"];
  if (setup.plugin_folders.empty()) setup.plugin_folders = kUsualPluginFolders;

  const std::string plugstack = conf.value("PlugStackConfig");
  setup.plugstack = conf.file().parent_path() / (plugstack.empty() ? "plugstack.conf" : plugstack);
  constexpr int kMaxIncludes = 4;
  setup.spank_line = find_spank_line(setup.plugstack, kMaxIncludes);

  // Slurm makes this plugin's file name from the key's value alone.
  std::string site_factor = conf.value("PrioritySiteFactorPlugin");
  std::ranges::replace(site_factor, '/', '_');
  setup.site_factor = find_plugin(setup.plugin_folders, site_factor + ".so");
  setup.job_submit = find_plugin(setup.plugin_folders, "job_submit_skelcast.so");
  if (setup.spank_line) setup.spank = find_plugin(setup.plugin_folders, setup.spank_line->plugin);
}

/// A file server that has stopped must not stop the diagnosis, so a thread is left waiting for it.
std::optional<FolderFacts> folder_facts(const std::filesystem::path& path) {
  std::packaged_task look{[path]() -> std::optional<FolderFacts> {
    struct stat status {};
    if (stat(path.c_str(), &status) != 0 || !S_ISDIR(status.st_mode)) return std::nullopt;
    return FolderFacts{status.st_uid, status.st_mode & ALLPERMS, core::network_file_system(path)};
  }};
  auto facts = look.get_future();
  std::thread{std::move(look)}.detach();
  if (facts.wait_for(std::chrono::seconds{10}) != std::future_status::ready)
    return FolderFacts{.hangs = true};
  return facts.get();
}

std::optional<ServiceUser> service_user_named(const std::string& name) {
  const std::optional<core::UserId> id = core::find_user(name);
  const std::optional<core::Account> account = id ? core::find_account(*id) : std::nullopt;
  if (!id || !account) return std::nullopt;
  int count = 0;
  getgrouplist(account->name.c_str(), account->group, nullptr, &count);
  std::vector<gid_t> groups(static_cast<std::size_t>(count), account->group);
  getgrouplist(account->name.c_str(), account->group, groups.data(), &count);
  ServiceUser user{.id = core::raw(*id)};
  for (const gid_t each : groups) {
    const group* entry = getgrgid(each);
    user.groups.push_back(entry != nullptr ? entry->gr_name : std::to_string(each));
  }
  return user;
}

bool is_this_host(const std::string& name) {
  const auto without_domain = [](std::string_view host) { return host.substr(0, host.find('.')); };
  return name == "localhost" || without_domain(name) == without_domain(core::host_name());
}

void gather_controllers(const slurm::SlurmConf& conf, Setup& setup) {
  for (const slurm::Controller& each : conf.controllers()) {
    if (setup.controller.empty()) {
      setup.controller = each.name;
      setup.on_controller = is_this_host(each.name);
    } else {
      setup.backups.push_back(each.name);
      setup.on_backup |= is_this_host(each.name);
    }
  }
}

void gather_users_and_rules(const slurm::SlurmConf& conf, Setup& setup) {
  setup.slurm_user = conf.slurm_user();
  setup.administrator = geteuid() == 0 || geteuid() == setup.slurm_user;
  setup.service_user = service_user_named(setup.settings().probe_user);
  for (const auto* names : {&setup.settings().users, &setup.settings().exclude_users})
    std::ranges::copy_if(*names, std::back_inserter(setup.unknown_users),
                         [](const std::string& name) { return !core::find_user(name); });
  if (!setup.running) return;
  setup.partitions = running_partitions();
  if (setup.administrator && setup.has_slurmdbd())
    setup.accounting = stored_accounting(setup.in_force("ClusterName"), setup.settings().probe_user);
}

std::string credential_failure(const slurm::SlurmConf& conf) {
  try {
    const rpc::Credentials credentials{conf.munge_socket(), conf.cluster_without_munge()};
    const uid_t author = credentials.decode(credentials.encode("doctor", geteuid())).author;
    return author == geteuid() ? "" : "a credential names another user";
  } catch (const rpc::AuthenticationError& error) {
    return error.what();
  }
}

}  // namespace

Setup gather_setup(const slurm::SlurmConf& conf, const std::optional<std::filesystem::path>& spool) {
  Setup setup;
  for (const char* key : kWatchedKeys) setup.written[key] = conf.value(key);
  if (a_controller_listens(conf)) setup.running = running_configuration();
  setup.configuration = core::parse_settings(conf.value("PriorityParameters"));
  if (spool) setup.configuration.settings.spool_dir = *spool;
  // After an upgrade the installed version is the one that the next start of slurmctld will have.
  setup.slurm_version = installed_slurm_version();
  gather_controllers(conf, setup);
  gather_users_and_rules(conf, setup);
  gather_plugins(conf, setup);
  setup.spool = folder_facts(setup.configuration.settings.spool_dir);
  setup.state = folder_facts(setup.configuration.settings.state_dir);
  std::error_code unreachable;
  setup.sees_snapshot =
      setup.state && !setup.state->hangs && exists(setup.settings().snapshot_file(), unreachable);
  setup.credential_failure = credential_failure(conf);
  return setup;
}

}  // namespace skelcast::cli::doctor
