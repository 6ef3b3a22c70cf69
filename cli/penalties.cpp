// skelcast penalties: whose jobs get no bonus for now, and an administrator's pardon.
#include <fmt/core.h>

#include "cli/answer_fields.hpp"
#include "cli/command.hpp"
#include "cli/daemon_client.hpp"

namespace skelcast::cli::penalties_command {
namespace {

void declare_list(Options options) {
  options.examples({"skelcast penalties list"});
  options.runs([](const Output& output) {
    const nlohmann::json answer = ask_daemon("penalties.list");
    Table table{.header = {"User", "Until"}};
    for (const nlohmann::json& each : answer.at("penalties"))
      table.rows.push_back({field::text(each.at("user")), field::instant(each.at("until"))});
    output.json ? print_json(answer) : output.print(table);
    return 0;
  });
}

void declare_lift(Options options) {
  const auto user = options.argument<std::string>("USER", "A name or a uid");
  options.examples({"skelcast penalties lift alice"});
  options.runs([=](const Output& output) {
    const nlohmann::json answer = ask_daemon("penalties.lift", {{"user", *user}});
    field::print_outcome(
        answer,
        fmt::format("{} {}", field::text(answer.at("user")),
                    answer.at("lifted").get<bool>() ? "no longer has a penalty" : "had no penalty"),
        output);
    return 0;
  });
}

void declare(Options& options) {
  declare_list(options.subcommand("list", "Show who has one, and until when"));
  declare_lift(options.subcommand("lift", "End a user's penalty (administrators)"));
  options.examples({"skelcast penalties list", "skelcast penalties lift alice"});
}

const Command kCommand{Group::daemon, "penalties", "List or lift the penalties for overruns", declare};

}  // namespace
}  // namespace skelcast::cli::penalties_command
