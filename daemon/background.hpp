// Runs slow work on a few threads, so that a pass never waits for a file system or a user's trace. The
// result of each task is handed back on the thread that calls finish_completed(), which is the only
// thread that touches the daemon's state.
#pragma once

#include <condition_variable>
#include <deque>
#include <exception>
#include <functional>
#include <mutex>
#include <optional>
#include <string>
#include <thread>
#include <type_traits>
#include <utility>
#include <variant>
#include <vector>

namespace skelcast::daemon {

/// A task's value, or the message of the exception that it threw.
template <class Value>
struct Attempt {
  std::optional<Value> value;
  std::string error;
};

class Background {
 public:
  /// `on_completion` is called on a background thread whenever a result is ready.
  Background(unsigned threads, std::function<void()> on_completion);

  /// `then` receives an Attempt of what `task` returns.
  template <class Task, class Then>
  void run(Task task, Then then) {
    enqueue([task = std::move(task), then = std::move(then)]() -> Completion {
      using Result = std::invoke_result_t<Task>;
      Attempt<std::conditional_t<std::is_void_v<Result>, std::monostate, Result>> attempt;
      try {
        if constexpr (std::is_void_v<Result>) {
          task();
          attempt.value.emplace();
        } else {
          attempt.value = task();
        }
      } catch (const std::exception& error) {
        attempt.error = error.what();
      }
      return [then, attempt = std::move(attempt)] { then(attempt); };
    });
  }

  void finish_completed();

 private:
  using Completion = std::function<void()>;

  void enqueue(std::function<Completion()> task);
  void work(const std::stop_token& stop);

  std::function<void()> on_completion_;
  std::mutex mutex_;
  std::condition_variable_any has_tasks_;
  std::deque<std::function<Completion()>> tasks_;
  std::vector<Completion> completed_;
  std::vector<std::jthread> threads_;
};

}  // namespace skelcast::daemon
