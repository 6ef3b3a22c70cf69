// skelcast explain: what was predicted and changed for a job, and why.
#include <fmt/format.h>

#include "cli/answer_fields.hpp"
#include "cli/command.hpp"
#include "cli/daemon_client.hpp"
#include "cli/job_tables.hpp"

namespace skelcast::cli::explain_command {
namespace {

using nlohmann::json;

Table action_table(const json& actions) {
  Table table{.header = {"Time", "Action", "Applied", "Before", "After", "Reason"}};
  for (const json& action : actions) {
    table.rows.push_back({field::instant(action.at("time")), field::text(action.at("kind")),
                          action.at("applied").get<bool>() ? "yes" : "shadow",
                          field::text(action.at("before")), field::text(action.at("after")),
                          field::text(action.at("reason"))});
  }
  return table;
}

void print_section(std::string_view heading, const Table& table, const Output& output) {
  fmt::print("\n{}{}\n", heading, table.rows.empty() ? ": none" : "");
  if (!table.rows.empty()) output.print(table);
}

void print_for_people(const json& job, const Output& output) {
  const auto programs = job.at("programs").get<std::vector<std::string>>();
  field::print_facts({{"Job", field::text(job.at("shown_as"))},
                      {"User", field::text(job.at("user"))},
                      {"Programs", fmt::format("{}", fmt::join(programs, ", "))},
                      {"Time limit", field::duration(job.at("time_limit_seconds"))},
                      {"Placed on", field::text(job.at("placement"))},
                      {"Ran on", field::text(job.at("ran_on"))},
                      {"Elapsed", field::duration(job.at("elapsed_seconds"))},
                      {"Remark", field::text(job.at("remark"))},
                      {"Penalty", field::text(job.at("penalty"))}},
                     output);
  print_section("Predictions (Low to High holds 90% of runs)",
                prediction_table(job.at("predictions"), output), output);
  if (job.at("evidence").size() > job.at("predictions").size()) {
    print_section("Evidence", prediction_table(job.at("evidence"), output), output);
  }
  print_section("Actions", action_table(job.at("actions")), output);
}

void declare(Options& options) {
  const auto job_id =
      options.argument<std::string>("JOBID", "One of your jobs, waiting, running or finished");
  options.examples({"skelcast explain 4711", "skelcast explain 4712_3 --json | jq .placement"});
  options.runs([=](const Output& output) {
    const json job = ask_daemon("explain", {{"job", checked_job_id(*job_id)}});
    if (output.json) {
      print_json(job);
    } else if (output.for_people()) {
      print_for_people(job, output);
    } else {
      output.print(prediction_table(job.at("predictions"), output));
    }
    return 0;
  });
}

const Command kCommand{Group::daemon, "explain", "Say what was predicted and changed for a job, and why",
                       declare};

}  // namespace
}  // namespace skelcast::cli::explain_command
