#include "recognition/arguments.hpp"

#include <algorithm>
#include <cctype>
#include <charconv>
#include <cmath>
#include <utility>

#include "recognition/clock_signs.hpp"
#include "recognition/command_roles.hpp"
#include "recognition/shell/words.hpp"

namespace skelcast::recognition {
namespace {

// Option names are compared in lower case, without punctuation.
constexpr std::string_view kInputOptions = "i in inp input infile inputfile deck";
constexpr std::string_view kLikelyInputOptions =
    "s f c p file config configfile cfg conf param params parameters";
constexpr std::string_view kOutputOptions =
    "o out output outfile outputfile outdir outputdir log logfile logdir screen";
constexpr std::string_view kResumeOptions = "cpi continue resume resumefrom restart restartfrom";

/// Numbers that are no size, or that should not be stored.
bool labels_no_size(std::string_view label) {
  return shell::holds_any(letters_of(label), {"seed", "token", "password", "secret", "key", "verbos"});
}

/// A word at the end of a line is an input's stem as often as a subcommand, unless it is a verb.
bool is_verb(std::string_view word) {
  return word.ends_with("run") ||
         shell::among(word, "build fit launch predict serve simulate solve start train");
}

std::optional<double> as_number(std::string_view text) {
  double number = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), number);
  if (error != std::errc{} || end != text.end() || !std::isfinite(number)) return std::nullopt;
  return number;
}

bool is_option(std::string_view text) { return text.size() > 1 && text.starts_with('-') && !as_number(text); }

bool looks_like_file(std::string_view text) {
  return text.find_first_of("./") != std::string_view::npos &&
         text.find_first_of(" \n") == std::string_view::npos;
}

bool is_plain_word(std::string_view text) {
  constexpr std::size_t kLongestName = 32;
  return !text.empty() && text.size() <= kLongestName && shell::name_length(text) > 0 &&
         letters_of(text).size() + std::ranges::count(text, '-') + std::ranges::count(text, '_') ==
             text.size();
}

class ArgumentReader {
 public:
  ProgramArguments read(std::span<const shell::Value> words) {
    words = words.subspan(read_program(words));
    std::string label;
    for (const shell::Value& word : words) {
      const std::size_t equals = word.text.find('=');
      const std::size_t dashes = std::min(word.text.find_first_not_of('-'), word.text.size());
      if (equals != std::string::npos)
        result_.bounded_by_clock |=
            sets_deadline(word.text.substr(0, equals), {word.text.substr(equals + 1), word.origin});
      if (equals != std::string::npos && is_plain_word(word.text.substr(dashes, equals - dashes))) {
        read_option({word.text.substr(0, equals), word.origin});
        read_value(word.text.substr(dashes, equals - dashes), {word.text.substr(equals + 1), word.origin});
        label.clear();
      } else if (is_option(word.text)) {
        read_option(word);
        label = word.text.substr(dashes);
      } else {
        read_value(label, word);
        // In `-var steps 100` the option's value names the number after it.
        const bool names_a_number = !label.empty() && !labels_no_size(label);
        label = names_a_number && is_plain_word(word.text) ? word.text : "";
      }
    }
    // Numbers alone may be counts of threads. Beside an operand they are taken to say the rest.
    result_.implicit_input =
        result_.inputs.empty() && !names_its_work_ && (!has_operand_ || result_.parameters.empty());
    return std::move(result_);
  }

 private:
  void keep(const shell::Value& word) {
    result_.words.push_back(word);
    result_.words_without_numbers.push_back(word);
  }

  /// Returns how many words name the program.
  std::size_t read_program(std::span<const shell::Value> words) {
    const shell::Value name = shell::Value::literal(shell::base_name(words.front().text));
    keep(words.front());
    if (words.front().text.find('/') != std::string::npos) result_.executables.push_back(words.front());
    if (!name.readable()) return 1;
    result_.program = name.text;
    if (is_interpreter(name.text) || role_of(name.text) == CommandRole::shell) return read_script(words);

    const bool subcommand = words.size() > 1 && words[1].certain() && is_plain_word(words[1].text) &&
                            words[1].text.find_first_of("0123456789") == std::string::npos &&
                            std::islower(static_cast<unsigned char>(words[1].text.front())) != 0 &&
                            !shell::among(words[1].text, kInputOptions) &&
                            (is_verb(words[1].text) || (words.size() > 2 && is_option(words[2].text)));
    if (!subcommand) return 1;
    result_.program += ' ' + words[1].text;
    keep(words[1]);
    result_.candidates.push_back(words[1]);
    return 2;
  }

  std::size_t read_script(std::span<const shell::Value> words) {
    names_its_work_ = named_like_script(words.front().text);
    if (names_its_work_) return 1;
    for (std::size_t i = 1; i < words.size(); ++i) {
      const shell::Value& word = words[i];
      if (shell::among(word.text, "-c -e")) return i;  // The code itself follows.
      keep(word);
      const bool module = words[i - 1].text == "-m" && word.text != "mpi4py";
      if (!module &&
          (is_option(word.text) || !looks_like_file(word.text) || word.text.find('=') != std::string::npos))
        continue;
      const shell::Value script = shell::Value::literal(shell::base_name(word.text));
      if (script.readable()) result_.program += ' ' + script.text;
      has_script_ = named_like_source(word.text);
      shell::Value& file = (module ? result_.candidates : result_.inputs).emplace_back(word);
      if (module) std::ranges::replace(file.text, '.', '/');
      return i + 1;
    }
    return words.size();
  }

  void read_option(const shell::Value& option) {
    keep(option);
    result_.bounded_by_clock |= mentions_wall_clock(option.text);
    result_.resumes |= is_option(option.text) && shell::among(letters_of(option.text), kResumeOptions);
  }

  void read_value(const std::string& label, const shell::Value& word) {
    const std::string option = letters_of(label);
    const bool output = shell::among(option, kOutputOptions);
    result_.bounded_by_clock |= !output && sets_deadline(label, word);
    if (const auto number = as_number(word.text)) {
      read_number(label, word, *number);
      return;
    }
    if (output && (looks_like_file(word.text) || word.origin.job)) return;
    keep(word);
    result_.resumes |= shell::among(extension_of(word.text), "cpt ckpt") && !shell::among(option, "cpo");
    names_its_work_ |= looks_like_file(word.text);
    has_operand_ |= option.empty();
    // Whatever is handed a script runs it, as an interpreter does.
    const bool script = named_like_source(word.text) ||
                        (option == "m" && shell::holds_any(result_.program, {"run", "launch"}));
    const bool setting = shell::among(option, kInputOptions) || shell::among(option, kLikelyInputOptions) ||
                         labels_no_size(label);
    if (script && !setting && word.readable() && !result_.program.empty() &&
        !std::exchange(has_script_, true))
      result_.program += ' ' + std::string(shell::base_name(word.text));

    // Beyond the first, a file that no option introduces is as likely to be written as read.
    const bool likely =
        shell::among(option, kLikelyInputOptions) || (option.empty() && result_.inputs.empty());
    if (shell::among(option, kInputOptions) ||
        (likely && looks_like_file(word.text) && !named_like_output(word.text))) {
      result_.inputs.push_back(word);
    } else if (word.text.find_first_of(" \n") == std::string::npos) {
      result_.candidates.push_back(word);
    }
  }

  void read_number(const std::string& label, const shell::Value& word, double number) {
    const std::string name = is_plain_word(label) ? label : "arg" + std::to_string(++unnamed_numbers_);
    keep(word);
    if (!word.certain() || number <= 0 || labels_no_size(name)) return;
    result_.words_without_numbers.back().text = "#";
    result_.parameters.push_back({name, number});
  }

  ProgramArguments result_;
  int unnamed_numbers_ = 0;
  bool names_its_work_ = false;
  bool has_operand_ = false;
  bool has_script_ = false;
};

}  // namespace

ProgramArguments read_arguments(std::span<const shell::Value> words) { return ArgumentReader().read(words); }

}  // namespace skelcast::recognition
