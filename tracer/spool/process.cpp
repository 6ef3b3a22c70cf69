// Reads /proc/self.
#include "tracer/spool/process.hpp"

#include <dirent.h>
#include <fcntl.h>
#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <climits>

#include "core/files.hpp"
#include "core/this_process.hpp"
#include "tracer/recorder/clock.hpp"

namespace skelcast::tracer {
namespace {

constexpr std::uint64_t kKibibyte = 1024;

/// opendir would allocate on the program's heap.
std::vector<pid_t> threads_of_process() {
  const core::FileDescriptor tasks{open("/proc/self/task", O_RDONLY | O_DIRECTORY | O_CLOEXEC)};
  std::vector<pid_t> threads;
  alignas(dirent64) std::array<char, 4096> entries{};
  for (ssize_t size = 0; (size = getdents64(tasks.get(), entries.data(), entries.size())) > 0;) {
    for (ssize_t offset = 0; offset < size;) {
      const auto* entry = reinterpret_cast<const dirent64*>(&entries[offset]);
      if (const auto thread = static_cast<pid_t>(number_in(entry->d_name, 0))) threads.push_back(thread);
      offset += entry->d_reclen;
    }
  }
  return threads;
}

std::map<pid_t, Duration> cpu_of_other_threads() {
  std::map<pid_t, Duration> threads;
  for (const pid_t thread : threads_of_process()) {
    if (thread == gettid()) continue;
    const std::string times = read_if_offered("/proc/self/task/" + std::to_string(thread) + "/schedstat");
    threads[thread] = Duration{number_in(times, 0)};
  }
  return threads;
}

}  // namespace

std::string read_if_offered(const std::string& path) {
  const core::FileDescriptor file{open(path.c_str(), O_RDONLY | O_CLOEXEC)};
  std::array<char, 4096> text{};
  const ssize_t size = file ? read(file.get(), text.data(), text.size()) : 0;
  return {text.data(), static_cast<std::size_t>(std::max<ssize_t>(size, 0))};
}

std::int64_t number_in(std::string_view text, int position) {
  const auto skip_to = [&text](std::size_t offset) { text.remove_prefix(std::min(offset, text.size())); };
  skip_to(text.find_first_not_of(' '));
  for (; position > 0; --position) skip_to(text.find_first_not_of(' ', text.find(' ')));
  std::int64_t number = 0;
  std::from_chars(text.data(), text.data() + text.size(), number);
  return number;
}

std::filesystem::path working_directory() {
  std::error_code unknown;
  return std::filesystem::read_symlink("/proc/self/cwd", unknown);
}

Duration process_age() {
  // Fields are counted from the end of the program's name, which may itself hold spaces.
  constexpr int kStartTimeField = 19;
  const std::string status = read_if_offered("/proc/self/stat");
  const std::int64_t started =
      number_in(std::string_view{status}.substr(status.rfind(')') + 1), kStartTimeField);
  if (started == 0) return {};
  const Duration tick = Duration{std::chrono::seconds{1}} / sysconf(_SC_CLK_TCK);
  return std::max(core::read_clock(CLOCK_BOOTTIME) - tick * started, Duration{});
}

std::uint64_t peak_resident_bytes() {
  rusage usage{};
  getrusage(RUSAGE_SELF, &usage);
  return static_cast<std::uint64_t>(usage.ru_maxrss) * kKibibyte;
}

Duration run_queue_delay() { return Duration{number_in(read_if_offered("/proc/self/schedstat"), 1)}; }

bool clear_referenced_bits() {
  const core::FileDescriptor file{open("/proc/self/clear_refs", O_WRONLY | O_CLOEXEC)};
  return file && write(file.get(), "1", 1) == 1;
}

std::uint64_t referenced_bytes() {
  const std::string sums = read_if_offered("/proc/self/smaps_rollup");
  const std::size_t line = sums.find("Referenced:");
  return line == std::string::npos ? 0 : number_in(std::string_view{sums}.substr(line), 1) * kKibibyte;
}

ThreadCensus::ThreadCensus() : cpu_at_start_{cpu_of_other_threads()} {}

int ThreadCensus::count_working() {
  // A library's helper thread can briefly keep up with a program that has hardly started.
  constexpr std::chrono::milliseconds kLeastWork{20};
  constexpr int kLeastShareOfBusiest = 10;

  std::map<pid_t, Duration> used = cpu_of_other_threads();
  Duration busiest{};
  for (auto& [thread, cpu] : used) {
    if (const auto start = cpu_at_start_.find(thread); start != cpu_at_start_.end()) cpu -= start->second;
    busiest = std::max(busiest, cpu);
  }
  const Duration threshold = std::max<Duration>(busiest / kLeastShareOfBusiest, kLeastWork);
  const auto working =
      std::ranges::count_if(used, [&](const auto& thread) { return thread.second >= threshold; });
  most_ = std::max(most_, static_cast<int>(working));
  return most_;
}

}  // namespace skelcast::tracer
