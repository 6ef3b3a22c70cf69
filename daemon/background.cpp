#include "daemon/background.hpp"

#include <spdlog/spdlog.h>

#include <algorithm>

namespace skelcast::daemon {

Background::Background(unsigned threads, std::function<void()> on_completion)
    : on_completion_(std::move(on_completion)) {
  for (unsigned thread = 0; thread < threads; ++thread) {
    threads_.emplace_back([this](const std::stop_token& stop) { work(stop); });
  }
}

void Background::run(core::UserId user, std::function<void()> task) {
  enqueue(user, [task = std::move(task)]() -> Completion {
    try {
      task();
    } catch (const std::exception& error) {
      spdlog::warn("{}", error.what());
    }
    return nullptr;
  });
}

void Background::enqueue(core::UserId user, std::function<Completion()> task) {
  if (threads_.empty()) return completed_.push_back(task());
  const std::scoped_lock lock{mutex_};
  const auto [queue, is_new] = tasks_.try_emplace(user);
  queue->second.push_back(std::move(task));
  if (is_new) turns_.push_back(user);
  has_turns_.notify_one();
}

void Background::work(const std::stop_token& stop) {
  std::unique_lock lock{mutex_};
  while (has_turns_.wait(lock, stop, [this] { return !turns_.empty(); }) && !stop.stop_requested()) {
    const core::UserId user = turns_.front();
    turns_.pop_front();
    auto& queue = tasks_.at(user);
    const auto task = std::move(queue.front());
    queue.pop_front();
    lock.unlock();
    Completion completion = task();
    lock.lock();
    queue.empty() ? static_cast<void>(tasks_.erase(user)) : turns_.push_back(user);
    if (!completion) continue;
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
      if (completion) completion();
    } catch (const std::exception& error) {
      spdlog::error("{}", error.what());
    }
  }
}

}  // namespace skelcast::daemon
