// skelcast report: how well Skelcast has done, on the terminal, as one HTML page, or as the JSON behind them.
#include <fmt/core.h>

#include "cli/answer_fields.hpp"
#include "cli/command.hpp"
#include "cli/daemon_client.hpp"
#include "cli/report/gain.hpp"
#include "cli/report/page.hpp"
#include "cli/report/summary.hpp"
#include "core/files.hpp"
#include "core/time.hpp"

namespace skelcast::cli::report_command {
namespace {

nlohmann::json gather(const std::optional<std::uint32_t>& days, const std::optional<std::string>& user) {
  nlohmann::json data =
      ask_daemon("report", {{"days", field::argument(days)}, {"user", field::argument(user)}});
  // Only an administrator is answered about all users.
  if (!data.at("user").is_null()) return data;
  Progress progress;
  progress.show("Replaying the jobs with and without Skelcast");
  const core::Instant from =
      core::instant_at(data.at("generated")) - std::chrono::days{data.at("days").get<int>()};
  data["gain"] = report::gain_document(ask_daemon("runs", {{"from", core::unix_time(from)}}));
  return data;
}

void print_summary(const nlohmann::json& data, const Output& output) {
  for (const report::Section& section : report::summary_of(data)) {
    if (output.for_people()) fmt::print("{}: {}\n\n", section.heading, section.note);
    for (const Table& table : section.tables) {
      output.print(table);
      fmt::print("\n");
    }
  }
}

void declare(Options& options) {
  const auto file = options.option<std::string>("--html", "Write the page to this file");
  const auto days = options.option<std::uint32_t>("--days", "How far to look back (default 30)");
  const auto user = options.option<std::string>("-u,--user", "Only this user's jobs");
  options.examples(
      {"skelcast report", "skelcast report --html skelcast.html", "skelcast report --days 7 --json"});
  options.runs([=](const Output& output) {
    const nlohmann::json data = gather(*days, *user);
    if (*file) core::replace_file(**file, report::page(data));
    *file || output.json ? field::print_outcome(data, "Wrote " + file->value_or(""), output)
                         : print_summary(data, output);
    return 0;
  });
}

const Command kCommand{Group::daemon, "report", "Show what Skelcast gains, covers and costs", declare};

}  // namespace
}  // namespace skelcast::cli::report_command
