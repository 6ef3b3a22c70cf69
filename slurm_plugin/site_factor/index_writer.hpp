// Keeps core/job_index.hpp's file up to date while the queue is long.
#pragma once

#include <chrono>
#include <stop_token>

#include "core/settings.hpp"

namespace skelcast::plugin {

class IndexWriter {
 public:
  /// For a thread of its own, since the disk may hang.
  void tick(const core::Settings& settings, const std::stop_token& stop);

 private:
  std::chrono::steady_clock::time_point next_;
  bool has_written_ = false;
};

}  // namespace skelcast::plugin
