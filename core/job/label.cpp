#include "core/job/label.hpp"

#include <algorithm>
#include <charconv>
#include <vector>

namespace skelcast::core {
namespace {

struct TaskRange {
  std::uint32_t first = 0;
  std::uint32_t last = 0;
  std::uint32_t step = 1;
};

bool take_number(std::string_view& text, std::uint32_t& number) {
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  text.remove_prefix(end - text.data());
  return error == std::errc{};
}

bool take_sign(std::string_view& text, char sign) {
  const bool is_there = text.starts_with(sign);
  text.remove_prefix(is_there ? 1 : 0);
  return is_there;
}

/// Slurm cuts a long list short with dots, so reading stops at the first thing that is no range.
std::vector<TaskRange> task_ranges(std::string_view list) {
  std::vector<TaskRange> ranges;
  take_sign(list, '[');
  for (TaskRange range; take_number(list, range.first); range = {}) {
    range.last = range.first;
    if (take_sign(list, '-') && !take_number(list, range.last)) break;
    if (take_sign(list, ':') && !take_number(list, range.step)) break;
    if (range.last < range.first || range.step == 0) break;
    ranges.push_back(range);
    if (!take_sign(list, ',')) break;
  }
  return ranges;
}

}  // namespace

std::optional<JobId> leading_id(std::string_view label) {
  std::uint32_t id = 0;
  std::uint32_t part = 0;
  if (!take_number(label, id)) return std::nullopt;
  const bool is_whole =
      label.empty() || (label.starts_with("_[") && label.ends_with(']')) ||
      ((take_sign(label, '_') || take_sign(label, '+')) && take_number(label, part) && label.empty());
  return is_whole ? std::optional{JobId{id}} : std::nullopt;
}

std::uint32_t count_tasks(std::string_view list) {
  std::uint32_t count = 0;
  for (const TaskRange& range : task_ranges(list)) count += (range.last - range.first) / range.step + 1;
  return count;
}

bool is_named_by(std::string_view label, std::string_view asked) {
  if (label == asked || label.substr(0, label.find_first_of("_+")) == asked) return true;
  const std::size_t tasks_at = label.find("_[") + 1;
  if (tasks_at == 0 || !asked.starts_with(label.substr(0, tasks_at))) return false;
  asked.remove_prefix(tasks_at);
  std::uint32_t task = 0;
  return take_number(asked, task) &&
         std::ranges::any_of(task_ranges(label.substr(tasks_at)), [&](const TaskRange& range) {
           return range.first <= task && task <= range.last && (task - range.first) % range.step == 0;
         });
}

}  // namespace skelcast::core
