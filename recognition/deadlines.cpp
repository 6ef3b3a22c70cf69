#include "recognition/deadlines.hpp"

#include <algorithm>
#include <charconv>

#include "recognition/command_roles.hpp"
#include "recognition/shell/value.hpp"

namespace skelcast::recognition {
namespace {

constexpr core::Seconds kShortestDeadline{5};
constexpr core::Seconds kLongestDeadline = std::chrono::days{60};

/// In seconds, of a line that has been through letters_of().
std::vector<double> units_named_in(const std::string& letters) {
  if (shell::holds_any(letters, {"sec"})) return {1};
  if (shell::holds_any(letters, {"minute"})) return {60};
  if (shell::holds_any(letters, {"hour", "maxh"})) return {3600};
  return {1, 60, 3600};
}

/// Of the first number, or of one such as 23:50:00.
std::vector<double> seconds_in(std::string_view line) {
  const std::size_t digit = line.find_first_of("0123456789");
  if (digit == std::string_view::npos) return {};
  const std::string name = letters_of(line.substr(0, digit));
  if (!shell::holds_any(name, {"time", "wall", "second", "minute", "hour", "maxh", "duration", "deadline"}) ||
      shell::holds_any(name, {"step"}))
    return {};
  double value = 0;
  const char* rest = std::from_chars(line.data() + digit, line.data() + line.size(), value).ptr;
  const char* const end = line.data() + line.size();
  int fields = 1;
  for (double part = 0; rest != end && *rest == ':' && fields < 3; ++fields) {
    rest = std::from_chars(rest + 1, end, part).ptr;
    value = 60 * value + part;
  }
  std::vector<double> seconds = fields == 1 ? units_named_in(letters_of(line)) : std::vector<double>{1};
  if (fields == 2) seconds.push_back(60);
  for (double& each : seconds) each *= value;
  return seconds;
}

}  // namespace

void add_possible_deadlines(std::string_view text, std::vector<core::Seconds>& deadlines) {
  while (!text.empty()) {
    const std::string_view line = text.substr(0, text.find_first_of("\n,;"));
    text.remove_prefix(std::min(line.size() + 1, text.size()));
    for (const double seconds : seconds_in(line.substr(0, line.find_first_of("#!")))) {
      const core::Seconds time{seconds};
      if (time >= kShortestDeadline && time <= kLongestDeadline && deadlines.size() < kMaxDeadlines &&
          std::ranges::count(deadlines, time) == 0)
        deadlines.push_back(time);
    }
  }
}

}  // namespace skelcast::recognition
