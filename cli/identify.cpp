// `skelcast identify`: how a job script is recognised. It takes the facts of a submission as sbatch would.
#include <fmt/format.h>
#include <pwd.h>
#include <unistd.h>

#include <algorithm>
#include <filesystem>
#include <nlohmann/json.hpp>

#include "cli/command.hpp"
#include "core/files.hpp"
#include "core/job/submit_key.hpp"
#include "recognition/directives.hpp"
#include "recognition/fingerprint.hpp"
#include "recognition/verdict.hpp"

namespace skelcast::cli::identify {
namespace {

/// Beyond recognition's own limit, so that a script past that gets its verdict like any other.
constexpr std::size_t kMaxFileBytes = 4 * recognition::kMaxScriptBytes;

using Strings = std::vector<std::string>;
template <class T>
using Given = std::shared_ptr<std::optional<T>>;

struct Request {
  Given<std::string> script_file;
  Given<Strings> arguments;
  Given<std::string> wrap;
  Given<Strings> environment;
  Given<std::string> chdir;
  Given<std::uint32_t> user;
  Given<std::uint32_t> tasks;
  Given<std::uint32_t> nodes;
  Given<std::string> job_name;
  Given<std::string> array;
  Given<std::uint32_t> array_task;
  Given<std::string> signal;
  Given<std::string> time_min;
  Given<std::string> node_list;
  Given<std::string> gres;
  Given<std::string> container;
};

std::string script_of(const Request& request) {
  if (request.script_file->has_value() == request.wrap->has_value())
    throw UsageError("give either SCRIPT or --wrap");
  if (*request.wrap) return "#!/bin/sh\n" + **request.wrap + '\n';
  std::string script = core::read_file(**request.script_file, kMaxFileBytes);
  if (script.empty()) throw std::runtime_error(**request.script_file + " is empty");
  return script;
}

std::vector<const char*> c_strings(const std::optional<Strings>& strings) {
  std::vector<const char*> pointers;
  if (!strings) return pointers;
  for (const std::string& each : *strings) pointers.push_back(each.c_str());
  return pointers;
}

recognition::JobContext context_of(const Request& request, const std::string& script) {
  recognition::JobContext context;
  core::JobRequest& asked = context.request;
  asked.user = core::UserId{request.user->value_or(getuid())};
  if (const passwd* account = getpwuid(core::raw(asked.user))) {
    asked.user_name = account->pw_name;
    context.home_dir = account->pw_dir;
  }
  const std::string chdir = request.chdir->value_or(recognition::read_directives(script, {}).chdir);
  context.work_dir = (std::filesystem::current_path() / chdir).string();
  context.job_name = request.job_name->value_or("");
  asked.processors = request.tasks->value_or(1);
  asked.nodes = request.nodes->value_or(1);
  asked.array = *request.array || *request.array_task;
  asked.array_task = *request.array_task;
  asked.signalled = request.signal->has_value();
  asked.has_time_min = request.time_min->has_value();
  asked.required_nodes = request.node_list->value_or("");
  core::add_gres(asked.gres, request.gres->value_or(""));
  asked.container = request.container->has_value();

  for (const std::string& entry : request.environment->value_or(Strings{})) {
    if (entry.find('=') == std::string::npos)
      throw UsageError("--env takes NAME=VALUE, not " + printable(entry));
  }
  const std::vector<const char*> arguments = c_strings(*request.arguments);
  const std::vector<const char*> environment = c_strings(*request.environment);
  context.arguments_and_variables =
      core::key_submission({.script = script, .arguments = arguments, .environment = environment}).context;
  asked.own_preload =
      core::key_submission({.environment = environment}).hazard == core::PreloadHazard::own_preload;
  return context;
}

nlohmann::json text_or_null(const std::string& text) {
  return text.empty() ? nlohmann::json() : nlohmann::json(text);
}

nlohmann::json json_digest(const core::Digest& digest) {
  return digest.known() ? nlohmann::json(digest.hex()) : nlohmann::json();
}

bool has_unnamed_step(const recognition::Recognition& job) {
  return std::ranges::any_of(job.steps,
                             [](const recognition::LaunchStep& step) { return step.program.empty(); });
}

nlohmann::json as_json(const recognition::Recognition& job, const core::Digest& fingerprint) {
  nlohmann::json document;
  document["work"] = job.work.hex();
  document["application"] = json_digest(job.application);
  document["series"] = job.series.hex();
  document["layout"] = json_digest(job.layout);
  document["programs"] = job.programs;
  document["learnt_at_run_time"] = has_unnamed_step(job);
  document["leave_alone"] = text_or_null(std::string{recognition::why_left_alone(job.request)});
  document["action"] = to_string(recognition::action_for(job.request));
  document["history_only"] = !job.request.gres.empty();
  document["inputs"] = {{"kind", to_string(job.inputs.kind)},
                        {"files", job.inputs.files},
                        {"directories", job.inputs.directories},
                        {"fingerprint", json_digest(fingerprint)}};
  document["parameters"] = nlohmann::json::object();
  for (const core::Parameter& parameter : job.parameters)
    document["parameters"][parameter.name] = parameter.value;
  document["steps"] = nlohmann::json::array();
  for (const recognition::LaunchStep& step : job.steps) {
    document["steps"].push_back({{"program", text_or_null(step.program)},
                                 {"launcher", text_or_null(step.launcher)},
                                 {"ranks", step.ranks ? nlohmann::json(*step.ranks) : nlohmann::json()},
                                 {"conditional", step.conditional}});
  }
  return document;
}

Table as_table(const recognition::Recognition& job, const core::Digest& fingerprint) {
  Table table{{"Field", "Value"}, {}};
  const auto add = [&](const char* field, std::string_view value) {
    if (!value.empty()) table.rows.push_back({field, printable(value)});
  };
  Strings programs = job.programs;
  if (has_unnamed_step(job)) programs.emplace_back("learnt at run time");
  add("Programs", programs.empty() ? "unknown" : fmt::format("{}", fmt::join(programs, ", ")));
  add("Action", to_string(recognition::action_for(job.request)));
  add("LeftAlone", recognition::why_left_alone(job.request));
  if (!job.request.gres.empty()) add("Evidence", "history alone, because the job asks for GRES");
  for (const recognition::LaunchStep& step : job.steps) {
    add("Step", fmt::format("{}{}{}{}", step.program.empty() ? "unknown" : step.program,
                            step.launcher.empty() ? "" : " under " + step.launcher,
                            step.ranks ? fmt::format(" on {} ranks", *step.ranks) : "",
                            step.conditional ? " (conditional)" : ""));
  }
  for (const core::Parameter& each : job.parameters)
    add("Parameter", fmt::format("{}={}", each.name, each.value));
  add("Inputs", to_string(job.inputs.kind));
  for (const std::string& path : job.inputs.files) add("InputFile", path);
  for (const std::string& path : job.inputs.directories) add("InputDirectory", path);
  if (fingerprint.known()) add("Fingerprint", fingerprint.hex());
  add("Work", job.work.hex());
  if (job.application.known()) add("Application", job.application.hex());
  return table;
}

int run(const Request& request, const Output& output) {
  const std::string script = script_of(request);
  const recognition::Recognition job = recognition::recognise(script, context_of(request, script));
  const core::Digest fingerprint = recognition::fingerprint_inputs(job.inputs, {}).digest;
  if (output.json) {
    print_json(as_json(job, fingerprint));
  } else {
    output.print(as_table(job, fingerprint));
  }
  return 0;
}

void declare(Options& options) {
  const Request request{
      options.option<std::string>("SCRIPT", "A job script. It is read, never run"),
      options.option<Strings>("ARGUMENTS", "The script's own arguments"),
      options.option<std::string>("--wrap", "A command line in place of SCRIPT"),
      options.option<Strings>("--env", "NAME=VALUE in the submitted environment, which is otherwise empty"),
      options.option<std::string>("-D,--chdir", "The job's directory (default: this one)"),
      options.option<std::uint32_t>("--uid", "The job's owner (default: you)"),
      options.option<std::uint32_t>("--ntasks", "As for sbatch"),
      options.option<std::uint32_t>("-N,--nodes", "As for sbatch"),
      options.option<std::string>("-J,--job-name", "As for sbatch"),
      options.option<std::string>("-a,--array", "As for sbatch"),
      options.option<std::uint32_t>("--array-task", "Recognise this one task of an array"),
      options.option<std::string>("--signal", "As for sbatch"),
      options.option<std::string>("--time-min", "As for sbatch"),
      options.option<std::string>("-w,--nodelist", "As for sbatch"),
      options.option<std::string>("--gres", "As for sbatch"),
      options.option<std::string>("--container", "As for sbatch"),
  };
  options.examples({"skelcast identify melt.sh",
                    "skelcast identify --json study.sh wing --env RESOLUTION=fine",
                    "skelcast identify --ntasks 32 --wrap 'srun lmp -in melt.lmp'"});
  options.runs([request](const Output& output) { return run(request, output); });
}

const Command kIdentify{Group::offline, "identify", "Say how a job script is recognised", declare};

}  // namespace
}  // namespace skelcast::cli::identify
