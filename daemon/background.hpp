// Runs slow work on a few threads, so that a pass never waits for a file system or a user's trace. The
// result of each task is handed back on the thread that calls finish_completed(), which is the only
// thread that touches the daemon's state. Users take turns, and each has at most one task running, so that
// one user's hung mount or thousand jobs keep nobody else waiting.
#pragma once

#include <condition_variable>
#include <deque>
#include <exception>
#include <functional>
#include <map>
#include <mutex>
#include <optional>
#include <string>
#include <thread>
#include <type_traits>
#include <utility>
#include <vector>

#include "core/ids.hpp"

namespace skelcast::daemon {

/// A task's value, or the message of the exception that it threw.
template <class Value>
struct Attempt {
  std::optional<Value> value;
  std::string error;
};

/// With none, each task runs as it is given, which makes a test repeatable.
enum class Threads : std::uint8_t { own, none };

class Background {
 public:
  /// `on_completion` is called on a background thread whenever a result is ready.
  Background(unsigned threads, std::function<void()> on_completion);

  /// `then` receives an Attempt of what `task` returns.
  template <class Task, class Then>
  void run(core::UserId user, Task task, Then then) {
    enqueue(user, [task = std::move(task), then = std::move(then)]() -> Completion {
      Attempt<std::invoke_result_t<Task>> attempt;
      try {
        attempt.value = task();
      } catch (const std::exception& error) {
        attempt.error = error.what();
      }
      return [then, attempt = std::move(attempt)] { then(attempt); };
    });
  }

  /// For a task with no result. A failure is logged.
  void run(core::UserId user, std::function<void()> task);

  void finish_completed();

 private:
  using Completion = std::function<void()>;

  void enqueue(core::UserId user, std::function<Completion()> task);
  void work(const std::stop_token& stop);

  std::function<void()> on_completion_;
  std::mutex mutex_;
  std::condition_variable_any has_turns_;
  /// A user has an entry while a task of theirs waits or runs, and a turn while none runs.
  std::map<core::UserId, std::deque<std::function<Completion()>>> tasks_;
  std::deque<core::UserId> turns_;
  std::vector<Completion> completed_;
  std::vector<std::jthread> threads_;
};

}  // namespace skelcast::daemon
