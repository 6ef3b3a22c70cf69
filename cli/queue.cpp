// skelcast queue: when the caller's jobs will start and end.
#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>

#include "cli/answer_fields.hpp"
#include "cli/command.hpp"
#include "cli/daemon_client.hpp"
#include "cli/job_tables.hpp"
#include "core/hostlist.hpp"
#include "core/job/label.hpp"

namespace skelcast::cli::queue_command {
namespace {

using nlohmann::json;
using Words = std::vector<std::string>;

void keep_if(json& jobs, const Words& wanted, const auto& matches) {
  if (wanted.empty()) return;
  std::erase_if(jobs.get_ref<json::array_t&>(), [&](const json& job) {
    return std::ranges::none_of(wanted, [&](const std::string& word) { return matches(job, word); });
  });
}

void keep_with(json& jobs, const char* name, const Words& wanted) {
  keep_if(jobs, wanted, [&](const json& job, const std::string& word) {
    return std::ranges::count(core::comma_separated(field::text(job.at(name))), word) > 0;
  });
}

/// How far its interval reaches each way.
std::string spread_of(const json& job, const std::string& moment) {
  const json& expected = job.at("expected_" + moment);
  if (expected.is_null() || job.at("earliest_" + moment) == job.at("latest_" + moment)) return "";
  const auto distance = [&](const char* bound) {
    return field::duration(std::abs(job.at(bound + moment).get<double>() - expected.get<double>()));
  };
  return fmt::format("-{}/+{}", distance("earliest_"), distance("latest_"));
}

void print_queue(const json& jobs, const Output& output) {
  Table table{
      .header = {"JobID", "Name", "State", "Start", "StartRange", "End", "EndRange", "Done", "Reason"}};
  for (const json& job : jobs) {
    table.rows.push_back({field::text(job.at("job")), field::text(job.at("name")),
                          field::text(job.at("state")), field::instant(job.at("expected_start")),
                          spread_of(job, "start"), field::instant(job.at("expected_end")),
                          spread_of(job, "end"), field::percent(job.at("progress")),
                          field::text(job.at("reason"))});
  }
  output.print(table);
  for (const json& job : jobs) {
    for (const json& warning : job.at("warnings"))
      fmt::print(stderr, "skelcast: job {}: {}\n", field::text(job.at("job")),
                 printable(field::text(warning)));
  }
}

void declare(Options& options) {
  const auto user = options.option<std::string>("-u,--user", "Only this user's jobs (administrators)");
  const auto ids = options.option<std::string>("-j,--jobs", "Only these, with commas");
  const auto states = options.option<std::string>("-t,--states", "PENDING or RUNNING");
  const auto accounts = options.option<std::string>("-A,--account", "Only in these accounts");
  const auto partitions = options.option<std::string>("--partition", "Only in these partitions");
  const auto names = options.option<std::string>("--name", "Only with these names");
  const auto own = options.flag("--me", "Only your own, which is all that a user sees");
  options.examples({"skelcast queue", "skelcast queue -j 4711,4712_3 --json"});
  options.runs([=](const Output& output) {
    const Words wanted_ids = checked_job_ids(*ids);
    const Words wanted_states = checked_states(*states, {{"PD", "PENDING"}, {"R", "RUNNING"}});
    json answer =
        ask_daemon("queue", {{"user", *own ? json(std::to_string(::geteuid())) : field::argument(*user)}});
    json& jobs = answer.at("jobs");
    keep_if(jobs, wanted_ids, [](const json& job, const std::string& id) {
      return core::is_named_by(field::text(job.at("job")), id) || field::text(job.at("id")) == id;
    });
    keep_with(jobs, "state", wanted_states);
    for (const auto& [name, list] :
         {std::pair{"account", accounts}, {"partition", partitions}, {"name", names}})
      keep_with(jobs, name, core::comma_separated(list->value_or("")));
    output.json ? print_json(answer) : print_queue(jobs, output);
    return 0;
  });
}

const Command kCommand{Group::daemon, "queue", "Say when your jobs will start and end", declare};

}  // namespace
}  // namespace skelcast::cli::queue_command
