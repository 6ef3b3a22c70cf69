// skelcast-courier: watches one step from outside, and carries that and its traces from the node to the
// spool, so that the job never touches the spool. The SPANK plugin starts it with a pipe as its standard
// input, and closes the pipe when the step ends.
#include <poll.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <chrono>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <future>
#include <mutex>
#include <optional>
#include <sstream>
#include <thread>
#include <utility>

#include "core/this_process.hpp"
#include "tracer/courier/delivery.hpp"
#include "tracer/courier/detach.hpp"
#include "tracer/courier/file_reads.hpp"
#include "tracer/courier/parameter_files.hpp"
#include "tracer/spool/process.hpp"
#include "tracer/watcher/watcher.hpp"

namespace skelcast::tracer::courier {
namespace {

using namespace std::chrono_literals;

constexpr std::chrono::milliseconds kRound = 1s;
constexpr std::chrono::milliseconds kForEver{-1};

bool step_ends_within(std::chrono::milliseconds time) {
  pollfd step{.fd = STDIN_FILENO, .events = POLLIN};
  return poll(&step, 1, static_cast<int>(time.count())) > 0;
}

/// Hands a running step's watch to the thread that may wait for the spool.
class Mailbox {
 public:
  void put(std::string encoded) {
    const std::scoped_lock lock{mutex_};
    latest_ = std::move(encoded);
  }

  [[nodiscard]] std::string take() {
    const std::scoped_lock lock{mutex_};
    return std::exchange(latest_, "");
  }

 private:
  std::mutex mutex_;
  std::string latest_;
};

/// Made as root, and used as the job's owner.
class StepWatch {
 public:
  StepWatch(pid_t step, unsigned cpus, bool reports, const char* directory)
      : watcher_{step, cpus, 5ms}, reports_{reports}, directory_{directory != nullptr ? directory : ""} {
    if (!directory_.empty()) reads_.emplace();
  }

  void listen_for_reads() {
    if (reads_) reads_->listen_in(directory_);
  }

  /// Empty for a step that has nothing to tell, which is most of the short ones.
  std::string until_step_ends(Mailbox& reports) && {
    constexpr std::chrono::nanoseconds kShortestPause = 2s;
    std::chrono::nanoseconds next_report = kShortestPause;
    trace::Watch watch = std::move(watcher_).watch_until(STDIN_FILENO, [&](const trace::Watch& so_far) {
      if (reads_) reads_->take_events();
      if (!reports_ || so_far.length() < next_report) return;
      reports.put(trace::encode(so_far));
      next_report =
          so_far.length() + std::clamp<std::chrono::nanoseconds>(so_far.length() / 32, kShortestPause, 1min);
    });
    watch.input_was_edited = reads_ && reads_->any_was_edited();
    if (reads_) watch.files = reads_->seen();
    const bool tells = watch.input_was_edited || watch.cpu_time() >= 500ms ||
                       (reads_ && watch.periods.size() > 10) || next_report > kShortestPause;
    return tells ? trace::encode(watch) : "";
  }

 private:
  watcher::Watcher watcher_;
  bool reports_;
  std::filesystem::path directory_;
  std::optional<FileReads> reads_;
};

std::optional<StepWatch> requested_watch() {
  const char* request = std::getenv("SKELCAST_WATCHED");
  pid_t step = 0;
  unsigned cpus = 0;
  bool reports = false;
  if (request != nullptr) std::istringstream{request} >> step >> cpus >> reports;
  if (cpus == 0) return std::nullopt;
  return std::make_optional<StepWatch>(step, cpus, reports, std::getenv("SKELCAST_DIRECTORY"));
}

bool attempt(const auto& action) {
  try {
    action();
    return true;
  } catch (const std::exception& error) {
    std::fprintf(stderr, "skelcast-courier: %s\n", error.what());
    return false;
  }
}

void deliver_until_step_ends(Delivery delivery, Mailbox& reports, std::future<std::string> watch) {
  const auto deliver = [&] {
    delivery.deliver();
    if (const std::string encoded = reports.take(); !encoded.empty()) delivery.deliver_watch(encoded);
  };
  while (!step_ends_within(kRound)) attempt(deliver);
  // A spool that refuses is unlikely to change its mind.
  constexpr int kLastAttempts = 5;
  for (int count = 1; !attempt(deliver) && count < kLastAttempts; ++count)
    std::this_thread::sleep_for(kRound);
  attempt([&] {
    if (const std::string encoded = watch.get(); !encoded.empty()) delivery.deliver_watch(encoded);
  });
  delivery.finish();
}

/// A byte on standard output lets the step be traced. The step does not wait for a file system that hangs.
void give_leave_to_trace() {
  std::signal(SIGPIPE, SIG_IGN);
  std::thread{[answer = ::dup(STDOUT_FILENO)] {
    if (!has_component_path_in_a_file()) ::dprintf(answer, "\n");
    ::close(answer);
  }}.detach();
}

/// The delivery and the watch have threads of their own, so that the node is cleaned up even if a file system
/// never answers.
[[noreturn]] void serve_step(const std::filesystem::path& stage, const std::filesystem::path& destination,
                             std::optional<StepWatch>& watch) {
  constexpr auto kPatience = 5min;
  const std::filesystem::path steps_own = stage.parent_path();
  Mailbox reports;
  const std::future<void> delivered =
      std::async(std::launch::async, deliver_until_step_ends,
                 Delivery{stage, destination, core::host_name() + "." + steps_own.filename().string()},
                 std::ref(reports), std::async(std::launch::async, [&] {
                   if (watch) watch->listen_for_reads();
                   // The step waits for this to close.
                   ::dup2(STDERR_FILENO, STDOUT_FILENO);
                   return watch ? std::move(*watch).until_step_ends(reports) : "";
                 }));
  while (!step_ends_within(kForEver)) continue;
  const bool in_time = delivered.wait_for(kPatience) == std::future_status::ready;

  std::error_code ignored;
  std::filesystem::remove_all(stage, ignored);
  std::filesystem::remove(steps_own, ignored);
  std::_Exit(in_time ? EXIT_SUCCESS : EXIT_FAILURE);
}

}  // namespace
}  // namespace skelcast::tracer::courier

int main(int argc, char** argv) try {
  using namespace skelcast::tracer::courier;
  const char* destination = std::getenv("SKELCAST_DESTINATION");
  if (argc != 4 || destination == nullptr) {
    std::fputs("usage: skelcast-courier UID GID STAGE; only the SPANK plugin runs it\n", stderr);
    return 2;
  }
  closefrom(STDERR_FILENO + 1);
  umask(S_IRWXG | S_IRWXO);
  std::optional<StepWatch> watch = requested_watch();
  leave_job_cgroups();
  become_user(static_cast<uid_t>(std::stoul(argv[1])), static_cast<gid_t>(std::stoul(argv[2])));
  if (std::getenv("SKELCAST_WOULD_TRACE") != nullptr) give_leave_to_trace();
  serve_step(argv[3], destination, watch);
} catch (const std::exception& error) {
  std::fprintf(stderr, "skelcast-courier: %s\n", error.what());
  return 1;
}
