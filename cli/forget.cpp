// skelcast forget: erases what the daemon holds about a user.
#include <fmt/core.h>

#include "cli/answer_fields.hpp"
#include "cli/command.hpp"
#include "cli/daemon_client.hpp"

namespace skelcast::cli::forget_command {
namespace {

void declare(Options& options) {
  const auto user =
      options.option<std::string>("-u,--user", "Erase this user's data instead (administrators)");
  options.examples({"skelcast forget", "skelcast forget --user alice"});
  options.runs([=](const Output& output) {
    const nlohmann::json answer = ask_daemon("forget", {{"user", field::argument(*user)}});
    field::print_outcome(
        answer,
        fmt::format("Records of {} erased: {}. sbatch --skelcast=off keeps a job from leaving new ones",
                    field::text(answer.at("user")), field::text(answer.at("removed"))),
        output);
    return 0;
  });
}

const Command kCommand{Group::daemon, "forget", "Erase your skeletons and your history", declare};

}  // namespace
}  // namespace skelcast::cli::forget_command
