// skelcast jobs: ended jobs beside their limits and predictions, and where their time went.
#include <fmt/format.h>

#include <ctime>

#include "cli/answer_fields.hpp"
#include "cli/command.hpp"
#include "cli/daemon_client.hpp"
#include "cli/job_tables.hpp"
#include "core/time.hpp"

namespace skelcast::cli::jobs_command {
namespace {

using nlohmann::json;

/// A local date, with or without its time, or such as `now-3days`.
core::Instant moment_of(const std::string& text) {
  for (const char* format : {"%Y-%m-%dT%H:%M:%S", "%Y-%m-%dT%H:%M", "%Y-%m-%d"}) {
    std::tm local{.tm_isdst = -1};
    const char* end = ::strptime(text.c_str(), format, &local);
    if (end != nullptr && *end == '\0') return core::instant_at(std::mktime(&local));
  }
  if (text == "now") return core::now();
  const std::size_t unit_at = std::min(text.find_first_not_of("0123456789", 4), text.size());
  const std::map<std::string, int> units{
      {"seconds", 1}, {"minutes", 60}, {"hours", 3600}, {"days", 86400}, {"weeks", 604800}};
  for (const auto& [unit, seconds] : units) {
    const std::string given = text.substr(unit_at);
    if (text.starts_with("now-") && unit_at > 4 && unit_at < 14 && (given == unit || given + "s" == unit))
      return core::now() - std::chrono::seconds{std::stol(text.substr(4)) * seconds};
  }
  throw UsageError(fmt::format("'{}' is no time such as 2026-03-01, 2026-03-01T14:30 or now-3days", text));
}

void print_jobs(const json& jobs, const Output& output) {
  Table table{.header = {"JobID", "Program", "State", "Limit", "Predicted", "Elapsed", "Tasks", "Compute",
                         "Comm", "IO", "Waiting", "Remark"}};
  for (const json& job : jobs) {
    const auto share = [&](const char* part) {
      return job.at("shares").is_null()
                 ? ""
                 : fmt::format("{:.0f}%", 100 * job.at("shares").at(part).get<double>());
    };
    const std::string tasks = job.at("tasks") == 1 ? ""
                                                   : fmt::format("{}, {} to {}", field::text(job.at("tasks")),
                                                                 field::duration(job.at("shortest_seconds")),
                                                                 field::duration(job.at("longest_seconds")));
    table.rows.push_back(
        {field::text(job.at("job")),
         fmt::format("{}", fmt::join(job.at("programs").get<std::vector<std::string>>(), ", ")),
         field::text(job.at("state")), field::duration(job.at("time_limit_seconds")),
         field::duration(job.at("predicted_seconds")), field::duration(job.at("elapsed_seconds")), tasks,
         share("computing"), share("communication"), share("io"), share("waiting"),
         field::text(job.at("remark"))});
  }
  output.print(table);
}

void declare(Options& options) {
  const auto user = options.option<std::string>("-u,--user", "Only this user's jobs (administrators)");
  const auto ids = options.option<std::string>("-j,--jobs", "Only these, with commas");
  const auto states = options.option<std::string>("-s,--state", "COMPLETED, FAILED, TIMEOUT or CANCELLED");
  const auto from =
      options.option<std::string>("-S,--starttime", "Ended since (default: a week ago, or ever with --jobs)");
  const auto until = options.option<std::string>("-E,--endtime", "Ended by");
  options.examples(
      {"skelcast jobs", "skelcast jobs -S now-30days --state TIMEOUT", "skelcast jobs -j 4712_3"});
  options.runs([=](const Output& output) {
    const json answer = ask_daemon(
        "jobs",
        {{"user", field::argument(*user)},
         {"jobs", checked_job_ids(*ids)},
         {"states",
          checked_states(*states,
                         {{"CD", "COMPLETED"}, {"F", "FAILED"}, {"TO", "TIMEOUT"}, {"CA", "CANCELLED"}})},
         {"from", core::unix_time(moment_of(from->value_or(*ids ? "1970-01-02" : "now-1week")))},
         {"until", core::unix_time(*until ? moment_of(**until) : core::now() + std::chrono::days{1})}});
    output.json ? print_json(answer) : print_jobs(answer.at("jobs"), output);
    return 0;
  });
}

const Command kCommand{Group::daemon, "jobs", "Show your ended jobs, and where their time went", declare};

}  // namespace
}  // namespace skelcast::cli::jobs_command
