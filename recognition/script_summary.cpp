#include "recognition/script_summary.hpp"

#include <algorithm>
#include <map>
#include <set>
#include <utility>

#include "recognition/arguments.hpp"
#include "recognition/clock_signs.hpp"
#include "recognition/input_collector.hpp"

namespace skelcast::recognition {
namespace {

constexpr std::size_t kMaxListedSteps = 256;
constexpr std::size_t kMaxListedParameters = 16;
constexpr std::size_t kMaxProgramNameBytes = 128;

bool sets_layout(std::string_view variable) {
  return variable.ends_with("_NUM_THREADS") || variable.starts_with("OMP_P") ||
         variable.starts_with("SRUN_") || variable.starts_with("SLURM_");
}

/// An exported variable, or something else that a program is given beside its arguments.
struct Export {
  std::string name;
  shell::Value value;
  std::size_t programs_before = 0;
};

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

    traits_.bounded_by_clock = !traits_.only_chores && is_ended_by_timer(commands);
    for (const ScriptCommand& command : commands) note_files_used(command);

    for (const ScriptCommand& command : commands) add(command);
    add_settings();
    name_programs();
    for (const auto& [name, value] : parameters_) result_.parameters.push_back({name, value});
    result_.inputs = inputs_.paths();
    result_.inputs.has_unknown |= hides_arguments_;
    if (!launches_are_plain_) result_.launch_lines.clear();
    return {std::move(result_), traits_};
  }

 private:
  void add(const ScriptCommand& command) {
    note_hazards(command);
    if (command.invocation->setting.in_trap) return;
    if (command.started == command.line->started.data()) {
      for (const shell::Value& image : command.line->image_paths)
        add_image(image, command.invocation->directory);
    }
    if (command.does_work()) {
      --programs_to_come_;
      add_program(command);
      ++programs_before_;
    } else if (!command.started->words.empty()) {
      add_chore(command);
    }
    const shell::Invocation& invocation = *command.invocation;
    for (const shell::Value& file : invocation.setting.writes)
      inputs_.add_written(file, invocation.directory);
  }

  void note_files_used(const ScriptCommand& command) {
    const auto note = [&](const shell::Value& word) {
      files_used_.insert(word.text.substr(word.text.find_last_of("/=") + 1));
    };
    std::ranges::for_each(command.invocation->setting.reads, note);
    if (command.line->standard_input) note(*command.line->standard_input);
    if (command.role() < CommandRole::chore || command.name() == "cat")
      std::ranges::for_each(command.started->words, note);
  }

  [[nodiscard]] bool may_be_input(const shell::Value& file) const {
    return !named_like_output(file.text) || files_used_.contains(std::string(shell::base_name(file.text)));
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

  /// A standard command counts unless it is known to leave nothing that a later program could read.
  [[nodiscard]] bool is_cosmetic(const ScriptCommand& command, bool writes_input) const {
    const shell::Setting& setting = command.invocation->setting;
    const CommandRole role = command.role();
    const std::string_view name = command.name();
    if (role == CommandRole::utility || shell::among(name, "sleep break continue")) return false;
    // A job of nothing else spends its time in these, and so may one that ends by working through a file.
    if (role < CommandRole::cosmetic && traits_.only_chores) return false;
    if (programs_to_come_ == 0)
      return role != CommandRole::editor || !writes_input || !setting.fed.text.empty();
    if (writes_input || (name == "exec" && !setting.reads.empty())) return false;
    if (name != "tee") return role > CommandRole::chore || setting.substitutions > 0;
    return std::ranges::none_of(std::span(command.started->words).subspan(1), [&](const shell::Value& word) {
      return !word.text.starts_with('-') && may_be_input(word);
    });
  }

  void add_chore(const ScriptCommand& command) {
    const shell::Invocation& invocation = *command.invocation;
    const shell::Setting& setting = invocation.setting;
    shell::Values words = command.started->words;
    const CommandRole role = command.role();
    if (command.name() == "export" && words.size() == 3) return add_export(words[1].text, words[2]);
    if (command.name() == "wait") background_job_ = 0;
    if (role == CommandRole::modules) return add_modules(words);
    if (role == CommandRole::source && words.size() > 1) {
      sourced_library_ |= !sets_up_environment(words[1].text);
      inputs_.add_sourced(words[1], invocation.directory);
      words.front().text = "source";
      add_conditions(command);
      return add_to_work(words, words, invocation);
    }
    // On its own a pause is a job of known length.
    if (command.name() == "sleep" && programs_to_come_ == 0 &&
        std::ranges::all_of(result_.steps, [](const LaunchStep& step) { return step.program == "sleep"; })) {
      traits_.only_chores = false;
      return add_program(command);
    }

    const bool writes_input =
        std::ranges::any_of(setting.writes, [&](const shell::Value& file) { return may_be_input(file); });
    const bool counts = !is_cosmetic(command, writes_input);
    const bool reads_a_value = setting.substitutions > 0 && role < CommandRole::cosmetic;
    if (programs_to_come_ > 0 && (counts || reads_a_value)) inputs_.add_staging(words, invocation);
    if (shell::among(command.name(), "read mapfile readarray"))
      inputs_.add_words_of(shell::joined(setting.reads).text, invocation.directory);
    if (!counts) return;
    if (command.started == command.line->started.data()) add_conditions(command);
    if (role != CommandRole::utility) {
      const shell::Value text = shell::joined(shell::Values{shell::joined(words), setting.fed});
      const bool makes_deck =
          programs_to_come_ > 0 && (writes_input || shell::among(command.name(), "sed tee"));
      traits_.bounded_by_clock |= makes_deck && (mentions_wall_clock(setting.fed.text) ||
                                                 (text.is_deadline() && programs_before_ == 0));
      traits_.bounded_by_clock |=
          command.name() == "break" && setting.guard.origin.clock && programs_before_ > 0;
      words.insert(words.end(), setting.writes.begin(), setting.writes.end());
    }
    add_to_work(words, words, invocation);
    if (traits_.only_chores && role == CommandRole::utility) add_step(command, std::string(command.name()));
  }

  void add_export(const std::string& name, const shell::Value& value) {
    traits_.bounded_by_clock |= programs_to_come_ > 0 && !name.starts_with('-') && sets_deadline(name, value);
    exports_.push_back({name, value, programs_before_});
  }

  void add_modules(const shell::Values& words) {
    if (words.size() < 2 || shell::among(words[1].text, "list purge reset avail show info") ||
        words.back().text == "purge")
      return;
    if (shell::among(words[1].text, "swap switch unload"))
      settings_.insert(with_value({}, shell::joined(words)));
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
    if (line.standard_input) where.setting.reads.push_back(*line.standard_input);
    // Programs side by side take another time than the same ones in turn.
    if (background_job_ != 0 && background_job_ != where.setting.background) where.setting.guard.text += '&';
    if (background_job_ == 0) background_job_ = where.setting.background;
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
    const std::string& unsure_name = command.started->unsure_name;
    const bool beside_launches = traits_.launches && line.launcher.empty();
    const bool hidden = arguments.program.empty() || command.role() == CommandRole::shell || perhaps_function;
    traits_.hidden_work |= hidden && !beside_launches;
    if (hidden || !unsure_name.empty()) {
      arguments.program.clear();
      if (!beside_launches)
        hidden_names_ =
            hidden_names_.with(unsure_name.empty() ? command.name() : std::string_view(unsure_name));
    }
    // A serial helper's lack of arguments says nothing about where the parallel programs' input lies.
    if (beside_launches || command.name() == "sleep") arguments.implicit_input = false;
    if (beside_launches && hidden) arguments.program = command.name();
    // A program's absolute path may lie in the image, and then leads nowhere outside it.
    if (!line.image.empty() && !arguments.executables.empty() &&
        arguments.executables.front().text.starts_with('/'))
      arguments.candidates.push_back(std::exchange(arguments.executables, {}).front());
    inputs_.add_program(arguments, where, where.directory);

    hides_arguments_ |= line.hides_arguments && !beside_launches;

    // A helper after the launches is more likely told how long they took.
    const shell::Setting& setting = where.setting;
    const bool reports = beside_launches && programs_to_come_ == 0;
    traits_.bounded_by_clock |=
        line.under_timeout || mentions_wall_clock(setting.fed.text) ||
        mentions_wall_clock(setting.guard.text) ||
        (!reports && (arguments.bounded_by_clock || setting.guard.origin.clock || setting.fed.is_deadline()));
    traits_.resumes |= arguments.resumes;
    traits_.repeats_unknown |= where.setting.repeats_unknown && !beside_launches;
    for (const core::Parameter& parameter : arguments.parameters)
      add_parameter(parameter.name, parameter.value);
    if (!beside_launches && command.started == line.started.data() && ++launches_ > 1) {
      add_parameter("launches", launches_);
    }
    const bool in_image =
        !line.image.empty() && line.image != arguments.program && line.image != command.name();
    add_step(command, in_image ? line.image + (arguments.program.empty() ? "" : ":") + arguments.program
                               : arguments.program);
  }

  void add_launch_line(const ScriptCommand& command) {
    const shell::Values& words = command.started->words;
    launches_are_plain_ &= !words.empty() && command.started->unsure_name.empty() &&
                           std::ranges::all_of(words, &shell::Value::certain) &&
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
    add_conditions(command);
  }

  void add_conditions(const ScriptCommand& command) {
    for (const shell::Values* list : {&command.invocation->environment, &command.line->conditions}) {
      for (const shell::Value& entry : *list) {
        const std::size_t equals = entry.text.find('=');
        const shell::Value value{entry.text.substr(equals + 1), entry.origin};
        add_export(entry.text.substr(0, equals), value);
        if (!extension_of(value.text).empty())
          inputs_.add_words_of(value.text, command.invocation->directory);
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

  /// Modules and variables, in no order among those that come before the same program.
  void add_settings() {
    // What the script does not read itself is meant for another, and a sourced file may read anything.
    for (const auto& [name, value] : walk_.unexported) {
      if (sourced_library_ || !walk_.names_read.contains(name))
        settings_.insert(with_value(core::digest_of(name), value));
    }
    std::map<std::string_view, std::string_view> latest;
    for (const auto& [name, value, programs_before] : exports_) {
      traits_.own_preload |= name == "LD_PRELOAD";
      core::Digest key = core::digest_of(name);
      if (programs_before > 0) key = key.with(programs_before);
      const std::string_view replaced = std::exchange(latest[name], value.text);
      if (!value.text.starts_with(replaced) && !value.text.ends_with(replaced)) key = key.with(replaced);
      if (sets_layout(name)) {
        if (!value.origin.allocation) result_.layout = with_value(result_.layout.with(name), value);
      } else if (!walk_.names_read.contains(name) || !program_words_.contains(value.text)) {
        // Otherwise the variable only carries a word to the launch line, where it has been counted.
        settings_.insert(with_value(key, value));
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
  std::size_t programs_before_ = 0;
  int launches_ = 0;
  int background_job_ = 0;  ///< The first with a program that has not been waited for.
  bool hides_arguments_ = false;
  bool launches_are_plain_ = true;
  bool sourced_library_ = false;
  core::Digest hidden_names_;
  std::set<core::Digest> settings_;
  std::set<core::Digest> series_lines_;
  std::set<std::string> program_words_;
  std::set<std::string> files_used_;
  std::vector<Export> exports_;
  std::map<std::string, double> parameters_;
};

}  // namespace

ScriptSummary summarise_script(const shell::Walk& walk, const Directives& directives) {
  return Summariser(walk, directives).run();
}

}  // namespace skelcast::recognition
