#include "recognition/recognition.hpp"

#include <algorithm>
#include <array>
#include <utility>

#include "recognition/command_roles.hpp"
#include "recognition/directives.hpp"
#include "recognition/script_summary.hpp"
#include "recognition/shell/c_shell.hpp"
#include "recognition/shell/syntax.hpp"

namespace skelcast::recognition {
namespace {

/// The program that the `#!` line names; `sh` without one.
std::string_view script_interpreter(std::string_view script) {
  if (!script.starts_with("#!")) return "sh";
  std::string_view line = script.substr(0, script.find('\n')).substr(2);
  for (std::size_t start = 0; (start = line.find_first_not_of(" \t")) != std::string_view::npos;) {
    const std::string_view word = line.substr(start, line.find_first_of(" \t", start) - start);
    if (shell::base_name(word) != "env" && !word.starts_with('-')) return shell::base_name(word);
    line.remove_prefix(start + word.size());
  }
  return "sh";
}

shell::Variables variables_given_by(const JobContext& context) {
  shell::Variables variables;
  const auto give = [&](const char* name, const std::string& value) {
    if (!value.empty()) variables.set(name, shell::Value::literal(value));
  };
  give("PWD", context.work_dir);
  give("SLURM_SUBMIT_DIR", context.work_dir);
  give("HOME", context.home_dir);
  give("USER", context.request.user_name);
  give("LOGNAME", context.request.user_name);
  give("SLURM_JOB_NAME", context.job_name);
  if (context.request.array_task) give("SLURM_ARRAY_TASK_ID", std::to_string(*context.request.array_task));
  return variables;
}

/// For a script whose commands cannot be followed: only the same text is the same work.
ScriptSummary summary_of_text(std::string_view script) {
  const core::KeyedSubmission keyed = core::key_submission({.script = script});
  ScriptSummary summary;
  summary.recognition.work = summary.recognition.series = summary.recognition.application = keyed.key;
  summary.recognition.inputs.kind = InputKind::runtime;
  summary.recognition.inputs.has_unknown = true;
  summary.traits.uses_submission = true;
  summary.traits.hidden_work = true;
  summary.traits.container = keyed.hazard == core::PreloadHazard::container;
  summary.traits.own_preload = keyed.hazard == core::PreloadHazard::own_preload;
  return summary;
}

ScriptSummary read_job_script(std::string_view script, const Directives& directives) {
  const JobContext& context = directives.context;
  const std::string_view interpreter = script_interpreter(script);
  if (role_of(interpreter) != CommandRole::shell) {
    ScriptSummary summary = summary_of_text(script);
    if (is_interpreter(interpreter)) summary.recognition.programs = {std::string(interpreter)};
    summary.traits.hidden_work = context.parallel() || !is_interpreter(interpreter);
    return summary;
  }
  try {
    const std::string source =
        interpreter.ends_with("csh") ? shell::from_c_shell(script) : std::string(script);
    const bool bare_submission = !context.arguments_and_variables.known() && !directives.given.known();
    ScriptSummary summary =
        summarise_script(shell::walk(source, variables_given_by(context), bare_submission), directives);
    const bool container = context.request.container ||
                           core::key_submission({.script = script}).hazard == core::PreloadHazard::container;
    summary.recognition.inputs.has_unknown |= container && !summary.traits.names_image;
    return summary;
  } catch (const shell::SyntaxError&) {
    return summary_of_text(script);
  }
}

core::ScriptLimit limit_in(const ScriptSummary& summary, const JobContext& context) {
  using enum core::ScriptLimit;
  const ScriptTraits& traits = summary.traits;
  if (traits.requeues_on_signal) return bounded_by_signal;
  if (traits.bounded_by_clock) return bounded_by_clock;
  if (traits.resumes) return resumes;
  // A loop with no launcher in it mostly polls, and history can tell how long that takes.
  if (traits.repeats_unknown && traits.launches) return open_ended;
  const bool shows_nothing = traits.hidden_work && summary.recognition.programs.empty() && !traits.launches;
  return shows_nothing && !context.parallel() ? opaque : none;
}

Recognition judged(ScriptSummary summary, const JobContext& context) {
  Recognition& recognition = summary.recognition;
  const ScriptTraits& traits = summary.traits;
  core::Digest circumstances = core::digest_of(context.work_dir).with(core::raw(context.request.user));
  if (traits.uses_submission || traits.hidden_work)
    circumstances = circumstances.with(context.arguments_and_variables);
  if (context.request.array_task) circumstances = circumstances.with(*context.request.array_task);
  recognition.work = recognition.work.with(circumstances);
  recognition.series = recognition.series.with(circumstances);

  recognition.inputs.work_dir = context.work_dir;
  core::JobRequest& request = recognition.request = context.request;
  request.script = limit_in(summary, context);
  request.heterogeneous |= traits.heterogeneous;
  request.container |= traits.container;
  request.own_preload |= traits.own_preload;
  request.signalled |= traits.traps_warning;
  return std::move(recognition);
}

ScriptSummary with_directives(ScriptSummary summary, const Directives& directives) {
  Recognition& recognition = summary.recognition;
  if (!directives.given.known()) return summary;
  recognition.work = recognition.work.with(directives.given);
  recognition.series = recognition.series.with(directives.given);
  if (directives.input.empty() || directives.input.starts_with("/dev/")) return summary;
  InputPaths& inputs = recognition.inputs;
  // Slurm fills in patterns such as %a.
  inputs.has_unknown |= directives.input.find('%') != std::string::npos;
  inputs.kind = std::max(inputs.kind, InputKind::named);
  inputs.files.push_back(
      shell::resolved_path({directives.context.work_dir, {}}, {directives.input, {}}).text);
  return summary;
}

Recognition unread(std::string_view script, core::ScriptLimit reason, const JobContext& context) {
  Recognition recognition = judged(summary_of_text(script), context);
  recognition.inputs.kind = InputKind::none;
  recognition.request.script = reason;
  return recognition;
}

}  // namespace

Recognition recognise(std::string_view script, const JobContext& context) {
  if (script.size() > kMaxScriptBytes) return unread(script, core::ScriptLimit::too_large, context);
  if (script.find("\r\n") != std::string_view::npos || script.find('\0') != std::string_view::npos ||
      script.starts_with("\xEF\xBB\xBF")) {
    return unread(script, core::ScriptLimit::rejected_by_sbatch, context);
  }
  Directives directives = read_directives(script, context);
  JobContext& complete = directives.context;
  if (complete.work_dir.empty()) complete.work_dir = ".";
  complete.work_dir = shell::resolved_path({".", {}}, {complete.work_dir, {}}).text;
  try {
    return judged(with_directives(read_job_script(script, directives), directives), complete);
  } catch (const shell::LimitExceeded&) {
    return unread(script, core::ScriptLimit::too_large, context);
  }
}

std::string_view to_string(InputKind kind) {
  constexpr std::array kNames{"none", "named", "directory", "runtime"};
  return kNames.at(static_cast<std::size_t>(kind));
}

}  // namespace skelcast::recognition
