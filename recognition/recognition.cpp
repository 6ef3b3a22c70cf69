#include "recognition/recognition.hpp"

#include <algorithm>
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
  give("USER", context.user_name);
  give("LOGNAME", context.user_name);
  give("SLURM_JOB_NAME", context.job_name);
  if (context.array_task) give("SLURM_ARRAY_TASK_ID", std::to_string(*context.array_task));
  return variables;
}

/// For a script whose commands cannot be followed: only the same text is the same work.
ScriptSummary summary_of_text(std::string_view script) {
  const core::KeyedSubmission keyed = core::key_submission({.script = script});
  ScriptSummary summary;
  summary.recognition.work = summary.recognition.series = summary.recognition.application = keyed.key;
  summary.recognition.inputs.kind = InputKind::runtime;
  summary.traits.uses_submission = true;
  summary.traits.hidden_work = true;
  summary.traits.container = keyed.hazard == core::PreloadHazard::container;
  summary.traits.own_preload = keyed.hazard == core::PreloadHazard::own_preload;
  return summary;
}

ScriptSummary read_job_script(std::string_view script, const JobContext& context) {
  const std::string_view interpreter = script_interpreter(script);
  if (role_of(interpreter) != CommandRole::shell) {
    ScriptSummary summary = summary_of_text(script);
    if (is_interpreter(interpreter)) summary.recognition.programs = {std::string(interpreter)};
    summary.traits.hidden_work = context.parallel || !is_interpreter(interpreter);
    return summary;
  }
  try {
    const std::string source =
        interpreter.ends_with("csh") ? shell::from_c_shell(script) : std::string(script);
    const bool bare_submission = !context.arguments_and_variables.known();
    return summarise_script(shell::walk(source, variables_given_by(context), bare_submission),
                            context.work_dir);
  } catch (const shell::SyntaxError&) {
    return summary_of_text(script);
  }
}

std::optional<LeaveAlone> reason_to_leave_alone(const ScriptTraits& traits, const JobContext& context) {
  if (context.heterogeneous || traits.heterogeneous) return LeaveAlone::heterogeneous;
  if (context.container || traits.container) return LeaveAlone::container;
  if (context.signal || traits.traps_warning || traits.requeues_on_signal)
    return LeaveAlone::bounded_by_signal;
  if (traits.bounded_by_clock) return LeaveAlone::bounded_by_clock;
  if (context.time_min || context.node_list) return LeaveAlone::scheduled_by_user;
  return std::nullopt;
}

Action action_for(const Recognition& recognition, const ScriptTraits& traits, const JobContext& context) {
  if (recognition.leave_alone == LeaveAlone::heterogeneous || recognition.leave_alone == LeaveAlone::opaque) {
    return Action::none;
  }
  if (recognition.leave_alone == LeaveAlone::container || context.own_preload || traits.own_preload) {
    return Action::observe_no_preload;
  }
  if (recognition.leave_alone) return Action::observe;
  if (traits.only_chores) return Action::none;
  // A loop with no launcher in it mostly polls, and history can tell how long that takes.
  if (context.array || (traits.repeats_unknown && traits.launches) || traits.resumes) return Action::observe;
  if (traits.hidden_work) return Action::learn_at_runtime;
  const bool branches = std::ranges::any_of(recognition.steps, &LaunchStep::conditional);
  return branches || recognition.inputs.kind > InputKind::named ? Action::predict_if_evidence
                                                                : Action::predict;
}

Recognition judged(ScriptSummary summary, const JobContext& context) {
  Recognition& recognition = summary.recognition;
  const ScriptTraits& traits = summary.traits;
  core::Digest circumstances = core::digest_of(context.work_dir).with(core::raw(context.user));
  if (traits.uses_submission || traits.hidden_work)
    circumstances = circumstances.with(context.arguments_and_variables);
  if (context.array_task) circumstances = circumstances.with(*context.array_task);
  recognition.work = recognition.work.with(circumstances);
  recognition.series = recognition.series.with(circumstances);

  recognition.leave_alone = reason_to_leave_alone(traits, context);
  const bool opaque =
      traits.hidden_work && recognition.programs.empty() && !traits.launches && !context.parallel;
  if (!recognition.leave_alone && opaque) recognition.leave_alone = LeaveAlone::opaque;
  recognition.action = action_for(recognition, traits, context);
  recognition.history_only = context.gres;
  recognition.teaches_runtime = !(context.signal || traits.traps_warning || traits.requeues_on_signal ||
                                  traits.bounded_by_clock || traits.resumes);
  return std::move(recognition);
}

bool is_only_warned(ScriptSummary summary, JobContext context) {
  if (!context.signal && !summary.traits.traps_warning) return false;
  context.signal = summary.traits.traps_warning = false;
  const Action action = judged(std::move(summary), context).action;
  return action == Action::predict || action == Action::predict_if_evidence ||
         action == Action::learn_at_runtime;
}

Recognition unread(std::string_view script, LeaveAlone reason, const JobContext& context) {
  Recognition recognition = judged(summary_of_text(script), context);
  recognition.inputs.kind = InputKind::none;
  recognition.leave_alone = reason;
  recognition.action = Action::none;
  return recognition;
}

}  // namespace

Recognition recognise(std::string_view script, const JobContext& context) {
  // srun and salloc bring no script, and their jobs must not all look like the same work.
  if (script.empty()) return {.history_only = context.gres};
  if (script.size() > kMaxScriptBytes) return unread(script, LeaveAlone::beyond_limits, context);
  if (script.find("\r\n") != std::string_view::npos || script.find('\0') != std::string_view::npos ||
      script.starts_with("\xEF\xBB\xBF")) {
    return unread(script, LeaveAlone::rejected_by_sbatch, context);
  }
  JobContext complete = read_directives(script, context).context;
  if (complete.work_dir.empty()) complete.work_dir = ".";
  complete.work_dir = shell::resolved_path({".", {}}, {complete.work_dir, {}}).text;
  try {
    const ScriptSummary summary = read_job_script(script, complete);
    Recognition recognition = judged(summary, complete);
    recognition.only_warned = is_only_warned(summary, complete);
    return recognition;
  } catch (const shell::LimitExceeded&) {
    return unread(script, LeaveAlone::beyond_limits, context);
  }
}

}  // namespace skelcast::recognition
