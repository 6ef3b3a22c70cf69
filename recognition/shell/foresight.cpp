#include "recognition/shell/foresight.hpp"

#include <algorithm>
#include <array>
#include <string>
#include <utility>

#include "recognition/shell/arithmetic.hpp"

namespace skelcast::recognition::shell {
namespace {

std::optional<bool> comparison(const std::string& left, std::string_view sign, const std::string& right) {
  if (among(sign, "= == !=")) {
    if (has_wildcard(right)) return std::nullopt;
    return (left == right) != (sign == "!=");
  }
  constexpr std::array<std::pair<std::string_view, const char*>, 6> kSigns = {
      {{"-eq", "=="}, {"-ne", "!="}, {"-lt", "<"}, {"-le", "<="}, {"-gt", ">"}, {"-ge", ">="}}};
  for (const auto& [option, symbol] : kSigns) {
    if (sign != option) continue;
    const auto result = calculate(std::string(left).append(symbol).append(right));
    if (result) return *result != 0;
  }
  return std::nullopt;
}

std::optional<bool> test_answer(std::span<const Value> operands) {
  const bool negated = !operands.empty() && operands.front().text == "!";
  if (negated) operands = operands.subspan(1);
  std::optional<bool> answer;
  if (operands.size() == 1) answer = !operands[0].text.empty();
  if (operands.size() == 2 && among(operands[0].text, "-z -n")) {
    answer = operands[1].text.empty() == (operands[0].text == "-z");
  }
  if (operands.size() == 3) answer = comparison(operands[0].text, operands[1].text, operands[2].text);
  if (!answer) return std::nullopt;
  return *answer != negated;
}

std::optional<Values> sequence(std::string_view first, std::string_view step, std::string_view last) {
  const auto from = as_integer(first);
  const auto by = as_integer(step);
  const auto to = as_integer(last);
  constexpr std::int64_t kLargest = 1'000'000'000'000;
  if (!from || !by || !to || *by <= 0 || *from < 0 || *to < *from || std::max(*to, *by) > kLargest ||
      std::cmp_greater_equal((*to - *from) / *by, kLongestSequence)) {
    return std::nullopt;
  }
  Values numbers;
  for (std::int64_t number = *from; number <= *to; number += *by) {
    std::string digits = std::to_string(number);
    if (first.starts_with('0') && digits.size() < first.size())
      digits.insert(0, first.size() - digits.size(), '0');
    numbers.push_back({std::move(digits), {}});
  }
  return numbers;
}

std::optional<Value> seq_output(std::span<const Value> operands) {
  const Value all = joined(operands);
  if (operands.empty() || operands.size() > 3 || !all.certain()) return std::nullopt;
  const std::string first = operands.size() > 1 ? operands[0].text : "1";
  const std::string step = operands.size() > 2 ? operands[1].text : "1";
  if (const auto numbers = sequence(first, step, operands.back().text)) return joined(*numbers);
  return Value::literal('{' + first + ".." + operands.back().text + ".." + step + '}');
}

std::optional<Value> path_output(const Invocation& command, std::span<const Value> operands) {
  Value path = operands.front();
  if (among(command.name(), "realpath readlink")) return resolved_path(command.directory, operands.back());
  if (among(command.name(), "which command type")) return operands.back();
  if (!path.readable()) return std::nullopt;
  if (command.name() == "dirname") {
    const std::size_t slash = path.text.rfind('/');
    return Value{slash == std::string::npos ? "." : path.text.substr(0, slash), path.origin};
  }
  if (command.name() != "basename") return std::nullopt;
  path.text = std::string(base_name(path.text));
  if (operands.size() > 1 && path.text.ends_with(operands[1].text)) {
    path.text.resize(path.text.size() - operands[1].text.size());
  }
  return path;
}

std::optional<Value> exact_output(const Invocation& command) {
  const auto operands = std::span(command.words).subspan(1);
  if (command.name() == "pwd") return command.directory;
  if (command.name() == "echo") return joined(operands);
  if (command.name() == "seq") return seq_output(operands);
  if (command.name() == "expr") {
    const Value expression = joined(operands);
    if (const auto number = calculate(expression.text))
      return Value{std::to_string(*number), expression.origin};
  }
  return operands.empty() ? std::nullopt : path_output(command, operands);
}

/// Whether `date` only prints the present.
bool prints_now(const Invocation& date) {
  return std::ranges::all_of(std::span(date.words).subspan(1), [](const Value& word) {
    return word.text.starts_with('+') || word.text.starts_with("-I") || word.text.starts_with("--iso") ||
           among(word.text, "-u --utc -R");
  });
}

/// Whether `text`, a pipeline that starts with `command`, asks for the job's times or for some hours from
/// now.
bool asks_the_clock(std::string_view command, const std::string& text) {
  if (command == "date")
    return holds_any(text, {"now", "d +", "=+", "-date +"}) && holds_any(text, {"hour", "min", "sec"});
  return among(command, "squeue scontrol sacct") && holds_any(text, {"%L", "%l", "%e", "%M", "Time", "time"});
}

}  // namespace

bool asks_a_question(std::span<const Value> words) {
  return among(base_name(words.front().text), "[ [[ test true false : grep egrep cmp diff which type read");
}

std::optional<bool> foreseen_answer(std::span<const Value> words) {
  const std::string& name = words.front().text;
  if (among(name, "true : false")) return name != "false";
  if (!among(name, "[ [[ test") || words.size() < 2 || !joined(words).certain()) return std::nullopt;
  return test_answer(words.subspan(1, words.size() - (name == "test" ? 1 : 2)));
}

Value foreseen_output(std::span<const Invocation> commands) {
  if (commands.empty()) return Value::unknown("output", {.runtime = true});
  if (commands.size() == 1) {
    if (auto output = exact_output(commands.front())) return std::move(*output);
  }
  const std::string_view first = commands.front().name();
  if (first == "date" && prints_now(commands.front()))
    return Value::unknown("job", {.job = true, .clock = commands.front().words.back().text == "+%s"});
  if (among(first, "hostname mktemp uname whoami id uuidgen")) return Value::unknown("job", {.job = true});
  if (first == "nproc") return Value::unknown(first, {.allocation = true});

  Value source;
  bool reads_files = false;
  for (const Invocation& command : commands) {
    source += joined(Values{joined(command.words), joined(command.setting.reads), command.setting.fed});
    reads_files |= !among(command.name(), "echo printf expr bc basename dirname tr cut");
  }
  source.origin.clock |= asks_the_clock(first, source.text);
  source.origin.runtime |= reads_files || source.certain() || source.origin.clock;
  return Value::unknown(source.text, source.origin);
}

std::optional<Values> expand_braces(std::string_view word) {
  constexpr std::size_t kLongestWord = 1024;
  const std::size_t open = word.find('{');
  const std::size_t close = word.find('}', open);
  if (close == std::string_view::npos || word.size() > kLongestWord) return std::nullopt;
  std::string_view inside = word.substr(open + 1, close - open - 1);

  std::optional<Values> alternatives;
  if (inside.find(',') != std::string_view::npos) {
    alternatives.emplace();
    for (std::size_t comma = 0; comma != std::string_view::npos; inside.remove_prefix(comma + 1)) {
      comma = inside.find(',');
      alternatives->push_back(Value::literal(inside.substr(0, comma)));
    }
  } else if (const std::size_t dots = inside.find(".."); dots != std::string_view::npos) {
    const std::string_view rest = inside.substr(dots + 2);
    const std::size_t more = rest.find("..");
    const std::string_view step = more == std::string_view::npos ? "1" : rest.substr(more + 2);
    alternatives = sequence(inside.substr(0, dots), step, rest.substr(0, more));
  }
  if (!alternatives) return std::nullopt;
  for (Value& each : *alternatives) each.text.insert(0, word.substr(0, open)).append(word.substr(close + 1));
  return alternatives;
}

}  // namespace skelcast::recognition::shell
