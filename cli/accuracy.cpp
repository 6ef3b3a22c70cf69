// skelcast accuracy: error and coverage of each source, beside two baselines that need no Skelcast.
#include <fmt/core.h>

#include "cli/answer_fields.hpp"
#include "cli/command.hpp"
#include "cli/daemon_client.hpp"

namespace skelcast::cli::accuracy_command {
namespace {

using nlohmann::json;

void print_accuracy(const json& answer, const Output& output) {
  Table table{.header = {"Source", "Jobs", "Accuracy", "MedianError", "UnderBound", "InInterval"}};
  for (const json& row : answer.at("sources")) {
    table.rows.push_back({field::text(row.at("source")), field::text(row.at("jobs")),
                          field::percent(row.at("accuracy")), field::percent(row.at("median_error")),
                          field::percent(row.at("coverage_90")),
                          field::percent(row.at("interval_coverage"))});
  }
  output.print(table);
  if (!output.for_people() || output.no_header) return;
  fmt::print(
      "\nJobs of {} that ended in the last {} days. Accuracy is the mean of shorter / longer.\n"
      "UnderBound and InInterval should be near 90%. The last two rows are baselines.\n",
      answer.at("user").is_null() ? "all users" : printable(field::text(answer.at("user"))),
      field::text(answer.at("days")));
}

void declare(Options& options) {
  const auto days = options.option<std::uint32_t>("--days", "How far to look back (default 30)");
  const auto user = options.option<std::string>("-u,--user", "Only this user's jobs");
  options.examples({"skelcast accuracy", "skelcast accuracy --days 7 --user alice"});
  options.runs([=](const Output& output) {
    const json answer =
        ask_daemon("accuracy", {{"days", field::argument(*days)}, {"user", field::argument(*user)}});
    output.json ? print_json(answer) : print_accuracy(answer, output);
    return 0;
  });
}

const Command kCommand{Group::daemon, "accuracy", "Compare predicted with actual runtimes", declare};

}  // namespace
}  // namespace skelcast::cli::accuracy_command
