// skelcast estimate: how long a job would take, what limit to ask for, and when it would start.
#include <fmt/format.h>
#include <unistd.h>

#include <filesystem>

#include "cli/answer_fields.hpp"
#include "cli/command.hpp"
#include "cli/daemon_client.hpp"
#include "cli/job_tables.hpp"
#include "cli/sbatch_request.hpp"
#include "core/files.hpp"
#include "core/job/request_fields.hpp"
#include "core/job/submit_key.hpp"
#include "recognition/sbatch_options.hpp"

namespace skelcast::cli::estimate_command {
namespace {

using nlohmann::json;

struct Submission {
  std::string script;
  SbatchValues options;
  std::vector<const char*> arguments;
};

/// As for sbatch, the command line outranks the environment, and that outranks the script.
Submission submission_of(std::span<const std::string> words) {
  Submission job;
  for (const auto& [name, value] : recognition::take_options(words)) job.options[name] = value;
  const bool is_wrapped = job.options.contains("wrap");
  if (is_wrapped != words.empty()) throw UsageError("give either a script or --wrap");
  job.script = is_wrapped ? "#!/bin/sh\n" + job.options["wrap"] + '\n'
                          : core::read_file(words.front(), core::kMaxHashedScriptBytes);
  for (const auto& [variable, name] : {std::pair{"SBATCH_ACCOUNT", "account"},
                                       {"SBATCH_CONSTRAINT", "constraint"},
                                       {"SBATCH_GRES", "gres"},
                                       {"SBATCH_PARTITION", "partition"},
                                       {"SBATCH_RESERVATION", "reservation"},
                                       {"SBATCH_TIMELIMIT", "time"}}) {
    if (const char* value = std::getenv(variable)) job.options.emplace(name, value);
  }
  const std::vector<recognition::SbatchOption> directives = recognition::options_in_script(job.script);
  for (auto last = directives.rbegin(); last != directives.rend(); ++last)
    job.options.emplace(last->name, last->value);
  job.options.emplace("job-name", is_wrapped ? "wrap" : std::filesystem::path{words.front()}.filename());
  for (const std::string& word : words.subspan(is_wrapped ? 0 : 1)) job.arguments.push_back(word.c_str());
  return job;
}

json ask_for_estimate(const Submission& job, const core::JobRequest& request) {
  std::size_t variables = 0;
  while (environ[variables] != nullptr) ++variables;
  const core::Digest context =
      core::key_submission(
          {.script = job.script, .arguments = job.arguments, .environment = {environ, variables}})
          .context;
  std::filesystem::path directory = std::filesystem::current_path();
  if (const auto other = job.options.find("chdir"); other != job.options.end()) directory /= other->second;
  json arguments{{"name", job.options.at("job-name")},
                 {"work_dir", directory.string()},
                 {"context_high", context.high},
                 {"context_low", context.low},
                 {"limit_minutes", std::chrono::ceil<std::chrono::minutes>(request.time_limit).count()}};
  core::for_each_asked_field(request, [&](const char* name, const auto& value) { arguments[name] = value; });
  return exchange_with_daemon("estimate", arguments, job.script).document;
}

void print_table(std::string_view heading, const Table& table, const Output& output) {
  if (table.rows.empty()) return;
  fmt::print("\n{}\n", heading);
  output.print(table);
}

void print_for_people(const json& answer, std::uint32_t processors, const Output& output) {
  const json& limit = answer.at("suggested_limit_seconds");
  field::Facts facts{{"Runtime", field::runtime(answer.at("predicted_seconds"), output)},
                     {"Safe limit", limit.is_null() ? "" : "--time=" + field::duration(limit)},
                     {"Expected start", field::instant(answer.at("expected_start"))},
                     {"No answer", field::text(answer.at("reason"))}};
  for (const json& warning : answer.at("warnings")) facts.emplace_back("Warning", field::text(warning));
  field::print_facts(facts, output);
  print_table("Runtime by class (Low to High holds 90% of runs)",
              prediction_table(answer.at("predictions"), output), output);

  Table starts{.header = {"Partition", "Start", "Earliest", "Latest"}};
  for (const json& each : answer.at("partitions")) {
    if (each.at("expected_start").is_null()) continue;
    starts.rows.push_back({field::text(each.at("partition")), field::instant(each.at("expected_start")),
                           field::instant(each.at("earliest_start")),
                           field::instant(each.at("latest_start"))});
  }
  print_table("Start by partition, if no new job goes first", starts, output);

  Table sizes{.header = {"CPUs", "Predicted", "Cost"}};
  for (const json& each : answer.at("other_sizes")) {
    const double cost = each.at("processors").get<double>() * each.at("predicted_seconds").get<double>() /
                        (processors * answer.at("predicted_seconds").get<double>());
    sizes.rows.push_back({field::text(each.at("processors")),
                          field::runtime(each.at("predicted_seconds"), output),
                          fmt::format("{:+.0f}%", 100 * (cost - 1))});
  }
  print_table("Other sizes, and the change in CPU time", sizes, output);
}

void declare(Options& options) {
  options.examples({"skelcast estimate job.sh", "skelcast estimate -p long -N4 -t 8:00:00 job.sh wing.in",
                    "skelcast estimate --json --wrap 'srun lmp -in melt.lmp'"});
  options.runs_with_foreign_words([](const std::vector<std::string>& words, const Output& output) {
    const Submission job = submission_of(words);
    const core::JobRequest request = request_from(job.options);
    const json answer = ask_for_estimate(job, request);
    if (output.json) {
      print_json(answer);
    } else if (output.for_people()) {
      print_for_people(answer, request.processors, output);
    } else {
      output.print(prediction_table(answer.at("predictions"), output));
    }
    return 0;
  });
}

const Command kCommand{Group::daemon, "estimate",
                       "Take sbatch's arguments, and say how long the job would run and when it would start",
                       declare};

}  // namespace
}  // namespace skelcast::cli::estimate_command
