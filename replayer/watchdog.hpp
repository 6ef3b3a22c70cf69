// Ends the process at a hard deadline or on a signal, wherever the replay is stuck, and leaves nothing
// behind.
#pragma once

#include <chrono>
#include <filesystem>
#include <functional>
#include <mutex>
#include <thread>

namespace skelcast::replayer {

/// The exit status after the deadline. The windows that did finish are in the result.
inline constexpr int kExitAtDeadline = 3;

class Watchdog {
 public:
  /// Construct it before any other thread exists, since they must all leave the signals to it.
  explicit Watchdog(std::chrono::steady_clock::time_point deadline);
  Watchdog(const Watchdog&) = delete;
  Watchdog& operator=(const Watchdog&) = delete;
  ~Watchdog();

  /// Runs on the watchdog's thread, early enough that no rank's exit has yet made the launcher kill the rest.
  void before_deadline(std::function<void()> last_words);

  void remove_at_exit(const std::filesystem::path& directory);

 private:
  void watch(std::chrono::steady_clock::time_point deadline);
  [[noreturn]] void exit_with(int status);

  std::mutex mutex_;
  std::function<void()> last_words_;
  std::filesystem::path directory_;
  std::thread thread_;
};

}  // namespace skelcast::replayer
