// skelcast report: how well Skelcast has done, as one HTML page or as the JSON behind it.
#include "cli/answer_fields.hpp"
#include "cli/command.hpp"
#include "cli/daemon_client.hpp"
#include "cli/report/page.hpp"
#include "core/files.hpp"

namespace skelcast::cli::report_command {
namespace {

void declare(Options& options) {
  const auto file = options.option<std::string>("--html", "Write the page to this file");
  const auto days = options.option<std::uint32_t>("--days", "How far to look back (default 30)");
  const auto user = options.option<std::string>("-u,--user", "Only this user's jobs");
  options.examples({"skelcast report --html skelcast.html", "skelcast report --days 7 --json"});
  options.runs([=](const Output& output) {
    if (!*file && !output.json) throw UsageError("give --html FILE for the page, or --json for its data");
    const nlohmann::json data =
        ask_daemon("report", {{"days", field::argument(*days)}, {"user", field::argument(*user)}});
    if (*file) core::replace_file(**file, report::page(data));
    field::print_outcome(data, "Wrote " + file->value_or(""), output);
    return 0;
  });
}

const Command kCommand{Group::daemon, "report", "Draw accuracy, node classes, costs and changes on one page",
                       declare};

}  // namespace
}  // namespace skelcast::cli::report_command
