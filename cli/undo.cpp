// skelcast undo: restores every job that Skelcast changed, with the daemon stopped.

#include "slurm/undo.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <nlohmann/json.hpp>

#include "cli/command.hpp"
#include "core/state_lock.hpp"

namespace skelcast::cli {
namespace {

void print_undone(const slurm::Undone& undone, const Output& output) {
  if (output.json) {
    return print_json({{"restored", undone.restored},
                       {"cancelled", undone.cancelled},
                       {"released", undone.released},
                       {"failures", undone.failures}});
  }
  Table table{{"What", "Done"}};
  for (const core::JobId job : undone.restored)
    table.rows.push_back({fmt::format("job {}", core::raw(job)), "restored"});
  for (const core::JobId job : undone.cancelled)
    table.rows.push_back({fmt::format("job {}", core::raw(job)), "cancelled"});
  for (const std::string& name : undone.released) table.rows.push_back({"reservation " + name, "deleted"});
  if (table.rows.empty() && output.for_people()) return fmt::print("Nothing needed restoring.\n");
  output.print(table);
}

int run_undo(const Output& output) {
  if (::geteuid() != 0) throw std::runtime_error("undo changes other people's jobs, so run it as root");
  const auto slurm = slurm::connect();
  const core::SlurmConfiguration configuration = slurm->configuration();
  const core::FileDescriptor lock = core::lock_state(configuration.skelcast.settings.state_dir);
  const slurm::Undone undone = slurm::undo(*slurm, configuration);
  print_undone(undone, output);
  for (const std::string& failure : undone.failures) fmt::print(stderr, "skelcast: {}\n", failure);
  return undone.failures.empty() ? 0 : 1;
}

void declare_undo(Options& options) {
  options.examples({"systemctl stop skelcastd && skelcast undo"});
  options.runs(run_undo);
}

const Command kUndo{Group::daemon, "undo", "Restore every job that Skelcast changed (root, daemon stopped)",
                    declare_undo};

}  // namespace
}  // namespace skelcast::cli
