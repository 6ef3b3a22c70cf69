#include "tracer/watcher/process_tree.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <filesystem>
#include <optional>
#include <vector>

namespace skelcast::watcher {
namespace {

std::string start_of(const core::FileDescriptor& file) {
  std::string text(1024, '\0');
  text.resize(
      static_cast<std::size_t>(std::max<ssize_t>(::pread(file.get(), text.data(), text.size(), 0), 0)));
  return text;
}

core::FileDescriptor open_in_proc(pid_t process, std::string_view name) {
  return core::FileDescriptor{
      ::open(fmt::format("/proc/{}/{}", process, name).c_str(), O_RDONLY | O_CLOEXEC)};
}

/// A `stat` file. Times are in ticks.
struct Status {
  std::string name;
  char state = '?';
  pid_t parent = 0;
  std::uint64_t own_user = 0;
  std::uint64_t own_system = 0;
  std::uint64_t reaped_user = 0;
  std::uint64_t reaped_system = 0;
  std::uint64_t threads = 0;
  std::uint64_t resident_pages = 0;
};

std::optional<Status> read_status(const core::FileDescriptor& file) {
  std::string text = start_of(file);
  const std::size_t name_start = text.find('(') + 1;
  const std::size_t name_end = text.rfind(") ");
  if (name_end == std::string::npos || name_end + 3 >= text.size()) return std::nullopt;
  // By their numbers in proc(5).
  std::array<std::uint64_t, 25> fields{};
  char* rest = &text[name_end + 3];
  for (std::size_t number = 4; number < fields.size(); ++number)
    fields[number] = std::strtoull(rest, &rest, 10);
  return Status{text.substr(name_start, name_end - name_start),
                text[name_end + 2],
                static_cast<pid_t>(fields[4]),
                fields[14],
                fields[15],
                fields[16],
                fields[17],
                fields[20],
                fields[24]};
}

std::vector<pid_t> numbers_in(const std::string& directory) {
  std::vector<pid_t> numbers;
  std::error_code gone;
  for (std::filesystem::directory_iterator entry{directory, gone}, end; !gone && entry != end;
       entry.increment(gone)) {
    const auto number = static_cast<pid_t>(std::strtol(entry->path().filename().c_str(), nullptr, 10));
    if (number > 0) numbers.push_back(number);
  }
  std::ranges::sort(numbers);
  return numbers;
}

std::uint64_t value_after(const std::string& text, std::string_view label) {
  const std::size_t at = text.find(label);
  return at == std::string::npos ? 0 : std::strtoull(&text[at + label.size()], nullptr, 10);
}

void add_ticks(Usage& usage, std::uint64_t user, std::uint64_t system) {
  static const auto tick = std::chrono::nanoseconds{std::chrono::seconds{1}} / ::sysconf(_SC_CLK_TCK);
  usage.user_time += tick * user;
  usage.system_time += tick * system;
}

void add_process(Usage& usage, pid_t process, const Status& status) {
  add_ticks(usage, status.own_user + status.reaped_user, status.own_system + status.reaped_system);
  usage.resident_bytes += status.resident_pages * static_cast<std::uint64_t>(::sysconf(_SC_PAGESIZE));
  const std::string io = start_of(open_in_proc(process, "io"));
  usage.read_bytes += value_after(io, "\nread_bytes:");
  usage.written_bytes += value_after(io, "\nwrite_bytes:");
  usage.bytes_in += value_after(io, "rchar:");
  usage.bytes_out += value_after(io, "wchar:");
  const auto count = [&](char state) {
    usage.running_threads += state == 'R' ? 1 : 0;
    usage.waits_for_device = usage.waits_for_device || state == 'D';
  };
  if (status.threads <= 1) return count(status.state);
  for (const pid_t thread : numbers_in(fmt::format("/proc/{}/task", process)))
    count(read_status(open_in_proc(process, fmt::format("task/{}/stat", thread))).value_or(Status{}).state);
}

}  // namespace

ProcessTree::ProcessTree(pid_t root) : root_(root), root_stat_(open_in_proc(root, "stat")) {
  is_member_[::getpid()] = false;
  if (const auto status = read_status(root_stat_))
    add_ticks(before_start_, status->reaped_user, status->reaped_system);
}

void ProcessTree::find_new_members() {
  const std::vector<pid_t> present = numbers_in("/proc");
  std::map<pid_t, pid_t> parents;
  for (const pid_t process : present) {
    if (is_member_.try_emplace(process, false).second)
      parents[process] = read_status(open_in_proc(process, "stat")).value_or(Status{}).parent;
  }
  // Numbers wrap, so a child may be listed before its parent.
  while (std::erase_if(parents, [&](const auto& entry) {
           const auto parent = is_member_.find(entry.second);
           return is_member_[entry.first] =
                      entry.second == root_ || (parent != is_member_.end() && parent->second);
         }) > 0)
    continue;
  std::erase_if(is_member_,
                [&](const auto& entry) { return !std::ranges::binary_search(present, entry.first); });
}

Usage ProcessTree::measure() {
  find_new_members();
  Usage now;
  // Parents come before their children, so one that is reaped meanwhile is missed for once, not counted
  // twice.
  if (const auto status = read_status(root_stat_)) add_ticks(now, status->reaped_user, status->reaped_system);
  for (const auto& [process, is_member] : is_member_) {
    const auto status = is_member ? read_status(open_in_proc(process, "stat")) : std::nullopt;
    if (!status) continue;
    add_process(now, process, *status);
    busiest_ = std::max(busiest_, {status->own_user + status->own_system, status->name});
  }
  now.user_time = std::max(now.user_time - before_start_.user_time, so_far_.user_time);
  now.system_time = std::max(now.system_time - before_start_.system_time, so_far_.system_time);
  for (const auto bytes : {&Usage::read_bytes, &Usage::written_bytes, &Usage::bytes_in, &Usage::bytes_out})
    now.*bytes = std::max(now.*bytes, so_far_.*bytes);
  return so_far_ = now;
}

}  // namespace skelcast::watcher
