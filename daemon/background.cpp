#include "daemon/background.hpp"

#include <spdlog/spdlog.h>

namespace skelcast::daemon {

Background::Background(unsigned threads, std::function<void()> on_completion)
    : on_completion_(std::move(on_completion)) {
  for (unsigned thread = 0; thread < threads; ++thread) {
    threads_.emplace_back([this](const std::stop_token& stop) { work(stop); });
  }
}

void Background::enqueue(std::function<Completion()> task) {
  const std::scoped_lock lock{mutex_};
  tasks_.push_back(std::move(task));
  has_tasks_.notify_one();
}

void Background::work(const std::stop_token& stop) {
  std::unique_lock lock{mutex_};
  while (has_tasks_.wait(lock, stop, [this] { return !tasks_.empty(); }) && !stop.stop_requested()) {
    const auto task = std::move(tasks_.front());
    tasks_.pop_front();
    lock.unlock();
    Completion completion = task();
    lock.lock();
    completed_.push_back(std::move(completion));
    on_completion_();
  }
}

void Background::finish_completed() {
  std::vector<Completion> ready;
  {
    const std::scoped_lock lock{mutex_};
    ready.swap(completed_);
  }
  for (const Completion& completion : ready) {
    try {
      completion();
    } catch (const std::exception& error) {
      spdlog::error("{}", error.what());
    }
  }
}

}  // namespace skelcast::daemon
