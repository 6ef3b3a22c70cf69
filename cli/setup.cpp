// skelcast setup: prints what this site has yet to do to turn Skelcast on, and can make Skelcast's own
// directories.
#include <fmt/format.h>
#include <unistd.h>

#include <nlohmann/json.hpp>

#include "cli/command.hpp"
#include "cli/doctor/steps.hpp"
#include "core/files.hpp"
#include "core/installation.hpp"

namespace skelcast::cli::setup_command {
namespace {

namespace fs = std::filesystem;

/// A directory that is in use for something else must not be opened to everybody.
void make_directories(const doctor::Setup& setup) {
  const core::Settings& settings = setup.settings();
  if (!setup.service_user)
    throw std::runtime_error(
        fmt::format("there is no user {} yet; make it first, as skelcast setup prints", settings.probe_user));
  if (setup.spool && setup.spool->hangs)
    throw std::runtime_error(settings.spool_dir.string() + " does not answer");
  if (setup.spool && setup.spool->owner != setup.service_user->id && !fs::is_empty(settings.spool_dir))
    throw std::runtime_error(settings.spool_dir.string() +
                             " holds other files; give the spool a directory of its own");
  fs::create_directories(settings.spool_dir);
  if (::chown(settings.spool_dir.c_str(), setup.service_user->id, static_cast<gid_t>(-1)) != 0)
    core::throw_errno("cannot hand over " + settings.spool_dir.string() +
                      " (where root is squashed, do that on the file server)");
  fs::permissions(settings.spool_dir, fs::perms{01733});
  if (setup.on_controller && fs::create_directories(settings.state_dir))
    fs::permissions(settings.state_dir, fs::perms{0755});
}

void print_steps(const doctor::Steps& steps, const doctor::Setup& setup, const fs::path& conf) {
  const auto print = [](const std::string& heading, const std::vector<std::string>& lines) {
    if (!lines.empty()) fmt::print("# {}\n", heading);
    for (const std::string& line : lines)
      fmt::print("{}\n{}", printable(line), &line == &lines.back() ? "\n" : "");
  };
  print("On every host, with one uid for all:", steps.user);
  print("The directories, which `skelcast setup --apply` makes too:", steps.directories);
  print("With slurmdbd running:", steps.sacctmgr);
  print(fmt::format("In {}, on every host, in place of any line with the same key:", conf.string()),
        steps.slurm_conf);
  print(fmt::format("In {}, on the nodes and login hosts:", setup.plugstack.string()), steps.plugstack_conf);
  for (const std::string& warning : steps.warnings) fmt::print("# Warning: {}.\n", printable(warning));
  fmt::print("# Then, on the controller:\n{}systemctl enable --now skelcastd\nskelcast doctor\n",
             steps.slurm_conf.empty() ? "" : "systemctl restart slurmctld\n");
}

void declare(Options& options) {
  const auto spool =
      options.option<std::string>("--spool", "A directory that the controller and every node share");
  const auto apply = options.flag(
      "--apply", "Make the spool and the state directory. Slurm's files and database are never changed");
  options.examples({"sudo skelcast setup --spool /shared/skelcast",
                    "sudo skelcast setup --spool /shared/skelcast --apply"});
  options.runs([=](const Output& output) {
    if (*spool && (!(*spool)->starts_with('/') || (*spool)->find_first_of(", \t\n\"'#") != std::string::npos))
      throw UsageError("--spool takes an absolute path without commas, blanks, quotes or #");
    const auto conf = slurm::SlurmConf::of_this_host();
    if (*apply) make_directories(doctor::gather_setup(conf, *spool));
    const doctor::Setup setup = doctor::gather_setup(conf, *spool);
    const doctor::Steps steps = doctor::steps_for(setup, core::installed_library("").parent_path());
    if (!output.json) print_steps(steps, setup, conf.file());
    if (output.json)
      print_json({{"user", steps.user},
                  {"directories", steps.directories},
                  {"sacctmgr", steps.sacctmgr},
                  {"slurm_conf", steps.slurm_conf},
                  {"plugstack_conf", steps.plugstack_conf},
                  {"warnings", steps.warnings}});
    return 0;
  });
}

const Command kCommand{Group::daemon, "setup", "Print the lines that turn Skelcast on at this site", declare};

}  // namespace
}  // namespace skelcast::cli::setup_command
