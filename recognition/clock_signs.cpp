#include "recognition/clock_signs.hpp"

#include <algorithm>
#include <charconv>
#include <map>

namespace skelcast::recognition {
namespace {

/// A shorter time is taken for a pause or a time-out.
constexpr double kShortestDeadlineSeconds = 60;

/// Whether `90m`, `4h`, `3:50:00` or plain seconds are long enough for a deadline.
bool is_long_time(std::string_view text) {
  double number = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), number);
  if (error != std::errc{}) return false;
  const std::string_view unit(end, text.end());
  if (unit.empty() || unit == "s") return number > kShortestDeadlineSeconds;
  return shell::among(unit, "m min minutes h hr hours d") ||
         (unit.find(':') != std::string_view::npos &&
          unit.find_first_not_of("0123456789:-") == std::string_view::npos);
}

bool is_long_sleep(const ScriptCommand& sleep) {
  const shell::Value& length = sleep.started->words.back();
  return length.readable() ? is_long_time(length.text) : !length.origin.job || length.origin.clock;
}

bool stops_a_program(const ScriptCommand& sleep, const ScriptCommand& next) {
  const shell::Values& words = next.started->words;
  if (shell::among(next.name(), "kill pkill killall scancel"))
    return words.size() < 2 || words[1].text != "-0";
  if (!is_long_sleep(sleep)) return false;
  // A late start of the work itself is no timer.
  if (next.does_work())
    return sleep.invocation->setting.background != 0 && next.line->launcher.empty() &&
           sleep.started->words.back().readable();
  return next.role() < CommandRole::filter ||
         std::ranges::any_of(next.invocation->setting.writes,
                             [](const shell::Value& file) { return !named_like_output(file.text); });
}

}  // namespace

bool mentions_wall_clock(std::string_view text) {
  const std::string letters = letters_of(text);
  return letters == "maxh" ||
         shell::holds_any(
             letters, {"walltime", "wallclock", "maxwall", "timelimit", "maxtime", "maxruntime", "maxseconds",
                       "maxminutes", "maxhours", "timertimeout", "timebudget", "deadline"});
}

bool sets_deadline(std::string_view name, const shell::Value& value) {
  const std::string letters = letters_of(name);
  if (mentions_wall_clock(name) || (!value.readable() && mentions_wall_clock(value.text))) return true;
  if (shell::holds_any(letters,
                       {"seed", "start", "begin", "step", "interval", "every", "checkpoint", "save"}))
    return false;
  // A bare number may as well be simulated time.
  const bool has_unit = value.text.find_first_of("smhd:") != std::string::npos;
  return value.is_deadline() || (has_unit && is_long_time(value.text) &&
                                 shell::holds_any(letters, {"time", "duration", "stop", "until", "runfor"}));
}

bool is_ended_by_timer(std::span<const ScriptCommand> commands) {
  // A sleep that is repeated paces a monitor.
  std::map<std::string, int> repeats;
  for (const ScriptCommand& command : commands) {
    if (command.name() == "sleep") ++repeats[command.started->words.back().text];
  }
  bool program_runs = false;
  const ScriptCommand* sleep = nullptr;
  for (const ScriptCommand& command : commands) {
    const shell::Setting& setting = command.invocation->setting;
    if (setting.in_trap || setting.substitutions > 0) continue;
    const int timers_job = sleep != nullptr ? sleep->invocation->setting.background : 0;
    if (timers_job != 0 && timers_job != setting.background) sleep = nullptr;
    if (command.name() == "sleep") {
      const bool once = !setting.repeats_unknown && repeats[command.started->words.back().text] == 1;
      if (once && (program_runs || setting.background != 0)) sleep = &command;
    } else if (sleep != nullptr && stops_a_program(*sleep, command)) {
      return true;
    } else if (command.does_work() || command.name() == "wait") {
      program_runs = command.does_work() && setting.background != 0;
      sleep = nullptr;
    }
  }
  return sleep != nullptr && sleep->invocation->setting.background == 0 && is_long_sleep(*sleep);
}

}  // namespace skelcast::recognition
