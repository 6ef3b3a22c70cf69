#include "recognition/script_summary.hpp"

#include <algorithm>
#include <map>
#include <set>
#include <utility>

#include "recognition/arguments.hpp"
#include "recognition/command_roles.hpp"
#include "recognition/input_collector.hpp"
#include "recognition/launch_line.hpp"

namespace skelcast::recognition {
namespace {

constexpr std::size_t kMaxListedSteps = 256;
constexpr std::size_t kMaxListedParameters = 16;
constexpr std::size_t kMaxProgramNameBytes = 128;

/// One program or command, with the line that starts it.
struct ScriptCommand {
  const shell::Invocation* invocation;
  const LaunchLine* line;
  const Started* started;

  [[nodiscard]] std::string_view name() const {
    return started->words.empty() ? std::string_view{} : shell::base_name(started->words.front().text);
  }
  [[nodiscard]] CommandRole role() const {
    const shell::Values& words = started->words;
    if (name().empty()) return CommandRole::program;
    if (name() == "eval" && words.size() > 1 && sets_up_environment(words[1].text))
      return CommandRole::modules;
    // A file in the job's own directories is no standard command, whatever it is called.
    const std::string& path = words.front().text;
    const bool launched_by_path = !line->launcher.empty() && path != name() && !path.starts_with("/bin/") &&
                                  !path.starts_with("/usr/bin/");
    const bool local = launched_by_path || (path.starts_with("./") && name() != "configure");
    return local && !named_like_script(name()) ? CommandRole::program : role_of(name());
  }
  [[nodiscard]] bool does_work() const {
    const shell::Values& words = invocation->words;
    const bool asks_version =
        words.size() == 2 && shell::among(words[1].text, "--version -version -V --help -h");
    if (invocation->setting.in_trap || asks_version) return false;
    if (started->words.empty()) return !line->launcher.empty() || !line->image.empty();
    return role() == CommandRole::program || role() == CommandRole::shell;
  }
};

bool sets_layout(std::string_view variable) {
  return variable.ends_with("_NUM_THREADS") || variable.starts_with("OMP_P") ||
         variable.starts_with("SRUN_") || variable.starts_with("SLURM_");
}

bool writes_an_input(const shell::Value& file) {
  const bool named_after_job = file.origin.job && file.text.find('/') == std::string::npos;
  return !named_like_output(file.text) && !named_after_job;
}

class Summariser {
 public:
  Summariser(const shell::Walk& walk, const Directives& directives)
      : walk_(walk), inputs_(directives.context.work_dir) {
    if (directives.image) add_image(*directives.image, shell::Value::literal(directives.context.work_dir));
  }

  ScriptSummary run() {
    std::vector<LaunchLine> lines;
    lines.reserve(walk_.invocations.size());
    std::vector<ScriptCommand> commands;
    for (const shell::Invocation& invocation : walk_.invocations) {
      const LaunchLine& line = lines.emplace_back(read_launch_line(invocation.words));
      for (const Started& started : line.started) commands.push_back({&invocation, &line, &started});
    }
    programs_to_come_ = std::ranges::count_if(commands, &ScriptCommand::does_work);
    traits_.only_chores = programs_to_come_ == 0;
    traits_.launches = std::ranges::any_of(
        commands, [](const ScriptCommand& each) { return each.does_work() && !each.line->launcher.empty(); });

    for (const ScriptCommand& command : commands) add(command);
    add_settings();
    name_programs();
    for (const auto& [name, value] : parameters_) result_.parameters.push_back({name, value});
    result_.inputs = inputs_.paths();
    if (!launches_are_plain_) result_.launch_lines.clear();
    return {std::move(result_), traits_};
  }

 private:
  void add(const ScriptCommand& command) {
    note_hazards(command);
    if (command.invocation->setting.in_trap) return;
    for (const shell::Value& image : command.line->image_paths)
      add_image(image, command.invocation->directory);
    if (command.does_work()) {
      --programs_to_come_;
      add_program(command);
    } else if (!command.started->words.empty()) {
      add_chore(command);
    }
    const shell::Invocation& invocation = *command.invocation;
    for (const shell::Value& file : invocation.setting.writes)
      inputs_.add_written(file, invocation.directory);
  }

  void add_image(const shell::Value& path, const shell::Value& directory) {
    traits_.names_image = true;
    inputs_.add_image(path, directory);
  }

  void note_hazards(const ScriptCommand& command) {
    const shell::Values& words = command.started->words;
    traits_.heterogeneous |= command.line->heterogeneous;
    traits_.container |= !command.line->image.empty();
    const bool requeues = command.name() == "sbatch" ||
                          (command.name() == "scontrol" && words.size() > 1 && words[1].text == "requeue");
    traits_.requeues_on_signal |= requeues && command.invocation->setting.in_trap;
    if (command.name() != "trap") return;
    traits_.traps_warning |= std::ranges::any_of(words, [](const shell::Value& word) {
      return shell::among(word.text, "USR1 USR2 XCPU URG SIGUSR1 SIGUSR2 SIGXCPU SIGURG 10 12");
    });
  }

  /// Digests a value, with paths inside `directory` made relative to it.
  core::Digest with_value(const core::Digest& digest, const shell::Value& value,
                          std::string_view directory = {}) {
    traits_.uses_submission |= value.origin.submission;
    std::string_view text = value.text;
    if (!directory.empty() && text.starts_with(directory) && text.substr(directory.size()).starts_with('/')) {
      text.remove_prefix(directory.size() + 1);
    }
    if (text.starts_with("./")) text.remove_prefix(2);
    return digest.with(text);
  }

  core::Digest with_command(core::Digest digest, const shell::Values& words,
                            const shell::Invocation& invocation) {
    const shell::Setting& setting = invocation.setting;
    for (const shell::Values* list : {&words, &setting.reads}) {
      for (const shell::Value& word : *list) digest = with_value(digest, word, invocation.directory.text);
      digest = digest.with(list->size());
    }
    for (const shell::Value* value : {&invocation.directory, &setting.fed, &setting.guard}) {
      digest = with_value(digest, *value);
    }
    return digest;
  }

  void add_to_work(const shell::Values& words, const shell::Values& without_numbers,
                   const shell::Invocation& where) {
    result_.work = with_command(result_.work, words, where);
    // A loop that repeats one line is the same series whatever its count, which `launches` gives.
    const core::Digest line = with_command({}, without_numbers, where);
    if (series_lines_.insert(line).second) result_.series = result_.series.with(line);
  }

  void add_chore(const ScriptCommand& command) {
    const shell::Invocation& invocation = *command.invocation;
    shell::Values words = command.started->words;
    const CommandRole role = command.role();
    if (command.name() == "export" && words.size() == 3) exports_.emplace_back(words[1].text, words[2]);
    if (command.name() == "sleep") add_sleep(command);
    if (role == CommandRole::modules) add_modules(words);
    if (role == CommandRole::source && words.size() > 1) {
      sourced_library_ |= !sets_up_environment(words[1].text);
      inputs_.add_sourced(words[1], invocation.directory);
      words.front().text = "source";
      add_to_work(words, words, invocation);
    }

    const bool edits = command.name() == "sed" && std::ranges::any_of(words, [](const shell::Value& word) {
                         return word.text.starts_with("-i");
                       });
    const bool writes = edits || std::ranges::any_of(invocation.setting.writes, writes_an_input);
    const bool makes_input = role == CommandRole::text && writes && programs_to_come_ > 0;
    if (!makes_input && role != CommandRole::preparation && role != CommandRole::transfer) return;
    if (makes_input) {
      traits_.bounded_by_clock |= mentions_wall_clock(invocation.setting.fed.text);
      words.insert(words.end(), invocation.setting.writes.begin(), invocation.setting.writes.end());
    }
    add_to_work(words, words, invocation);
    if (programs_to_come_ > 0) inputs_.add_staging(command.started->words, invocation);
    if (traits_.only_chores) add_step(command, std::string(command.name()));
  }

  /// A pause beside real work is noise, but on its own it is a job of known length.
  void add_sleep(const ScriptCommand& command) {
    if (std::ranges::any_of(result_.steps, [](const LaunchStep& step) { return step.program != "sleep"; }) ||
        programs_to_come_ > 0) {
      return;
    }
    traits_.only_chores = false;
    add_program(command);
  }

  void add_modules(const shell::Values& words) {
    if (words.size() < 2 || shell::among(words[1].text, "list purge reset avail show info --force")) return;
    for (const shell::Value& word : std::span(words).subspan(1)) {
      if (!word.text.starts_with('-') && !shell::among(word.text, "load add")) {
        settings_.insert(with_value({}, word));
      }
    }
  }

  void add_program(const ScriptCommand& command) {
    const LaunchLine& line = *command.line;
    shell::Invocation where = *command.invocation;
    if (line.directory) where.directory = shell::resolved_path(where.directory, *line.directory);
    ProgramArguments arguments;
    if (!command.started->words.empty()) {
      arguments = read_arguments(command.started->words);
    } else if (command.started == line.started.data()) {
      arguments.words = arguments.words_without_numbers = where.words;
    }
    add_to_work(arguments.words, arguments.words_without_numbers, where);
    for (const shell::Value& word : arguments.words) program_words_.insert(word.text);
    if (command.started == line.started.data()) add_line_settings(command);
    if (!line.launcher.empty()) add_launch_line(command);

    // A bare name may be a function that the sourced file defines.
    const bool perhaps_function = sourced_library_ && !traits_.launches && !is_interpreter(command.name()) &&
                                  !command.started->words.empty() && arguments.executables.empty();
    if (command.role() == CommandRole::shell || perhaps_function) arguments.program.clear();
    const bool beside_launches = traits_.launches && line.launcher.empty();
    traits_.hidden_work |= arguments.program.empty() && !beside_launches;
    if (arguments.program.empty() && !beside_launches) hidden_names_ = hidden_names_.with(command.name());
    // A serial helper's lack of arguments says nothing about where the parallel programs' input lies.
    if (beside_launches) arguments.implicit_input = false;
    if (beside_launches && arguments.program.empty()) arguments.program = command.name();
    // A program's absolute path may lie in the image, and then leads nowhere outside it.
    if (!line.image.empty() && !arguments.executables.empty() &&
        arguments.executables.front().text.starts_with('/'))
      arguments.candidates.push_back(std::exchange(arguments.executables, {}).front());
    inputs_.add_program(arguments, where, where.directory);

    const std::string& guard = where.setting.guard.text;
    traits_.bounded_by_clock |= arguments.bounded_by_clock || line.under_timeout ||
                                mentions_wall_clock(where.setting.fed.text) || mentions_wall_clock(guard) ||
                                guard.find("SECONDS}") != std::string::npos;
    traits_.resumes |= arguments.resumes;
    traits_.repeats_unknown |= where.setting.repeats_unknown && !beside_launches;
    for (const core::Parameter& parameter : arguments.parameters)
      add_parameter(parameter.name, parameter.value);
    if (!beside_launches && command.started == line.started.data() && ++launches_ > 1) {
      add_parameter("launches", launches_);
    }
    const bool in_image = !line.image.empty() && line.image != arguments.program;
    add_step(command, in_image ? line.image + (arguments.program.empty() ? "" : ":") + arguments.program
                               : arguments.program);
  }

  void add_launch_line(const ScriptCommand& command) {
    const shell::Values& words = command.started->words;
    launches_are_plain_ &= !words.empty() && std::ranges::all_of(words, &shell::Value::certain) &&
                           command.invocation->setting.guard.text.empty() &&
                           result_.launch_lines.size() < kMaxListedSteps;
    if (!launches_are_plain_) return;
    std::ranges::transform(words, std::back_inserter(result_.launch_lines.emplace_back()),
                           &shell::Value::text);
  }

  void add_line_settings(const ScriptCommand& command) {
    const LaunchLine& line = *command.line;
    for (const shell::Value& option : line.layout) result_.layout = with_value(result_.layout, option);
    double ranks = 0;
    for (const Started& started : line.started) ranks += started.ranks.value_or(0);
    if (ranks > 0) add_parameter("ranks", ranks);
    for (const shell::Values* list : {&command.invocation->environment, &line.conditions}) {
      for (const shell::Value& entry : *list) {
        const std::size_t equals = entry.text.find('=');
        exports_.emplace_back(entry.text.substr(0, equals),
                              shell::Value{entry.text.substr(equals + 1), entry.origin});
      }
    }
  }

  /// Where several lines give the same name, the largest value dominates the time.
  void add_parameter(const std::string& name, double value) {
    if (parameters_.size() >= kMaxListedParameters && !parameters_.contains(name)) return;
    parameters_[name] = std::max(parameters_[name], value);
  }

  void add_step(const ScriptCommand& command, const std::string& program) {
    const shell::Setting& setting = command.invocation->setting;
    const LaunchStep step{program.substr(0, kMaxProgramNameBytes), command.line->launcher,
                          command.started->ranks, !setting.guard.text.empty() || setting.repeats_unknown};
    if (result_.steps.size() < kMaxListedSteps &&
        std::ranges::find(result_.steps, step) == result_.steps.end()) {
      result_.steps.push_back(step);
    }
  }

  /// Modules and exported variables, in no order.
  void add_settings() {
    for (const auto& [name, value] : exports_) {
      traits_.own_preload |= name == "LD_PRELOAD";
      if (sets_layout(name)) {
        if (!value.origin.allocation) result_.layout = with_value(result_.layout.with(name), value);
      } else if (!walk_.names_read.contains(name) || !program_words_.contains(value.text)) {
        // Otherwise the variable only carries a word to the launch line, where it has been counted.
        settings_.insert(with_value(core::digest_of(name), value));
      }
    }
    for (const core::Digest& setting : settings_) {
      result_.work = result_.work.with(setting);
      result_.series = result_.series.with(setting);
    }
  }

  void name_programs() {
    for (const LaunchStep& step : result_.steps) {
      if (step.program.empty() || (traits_.launches && step.launcher.empty())) continue;
      if (std::ranges::find(result_.programs, step.program) != result_.programs.end()) continue;
      result_.programs.push_back(step.program);
      result_.application = result_.application.with(step.program);
    }
    if (hidden_names_.known()) result_.application = result_.application.with(hidden_names_);
  }

  const shell::Walk& walk_;
  Recognition result_;
  ScriptTraits traits_;
  InputCollector inputs_;
  std::ptrdiff_t programs_to_come_ = 0;
  int launches_ = 0;
  bool launches_are_plain_ = true;
  bool sourced_library_ = false;
  core::Digest hidden_names_;
  std::set<core::Digest> settings_;
  std::set<core::Digest> series_lines_;
  std::set<std::string> program_words_;
  std::vector<std::pair<std::string, shell::Value>> exports_;
  std::map<std::string, double> parameters_;
};

}  // namespace

ScriptSummary summarise_script(const shell::Walk& walk, const Directives& directives) {
  return Summariser(walk, directives).run();
}

}  // namespace skelcast::recognition
