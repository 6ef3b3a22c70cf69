// A run of any length in a bounded number of periods, which double in length as it goes on. Pure.
#pragma once

#include <chrono>
#include <vector>

#include "trace/watch.hpp"
#include "tracer/watcher/process_tree.hpp"

namespace skelcast::watcher {

class Timeline {
 public:
  /// `now` counts from the start of the watch, as does `usage`. `sampled` counts from the last call.
  void add(std::chrono::nanoseconds now, const Usage& usage, const trace::CodeCounts& sampled = {});

  [[nodiscard]] const std::vector<trace::Period>& periods() const { return periods_; }

 private:
  std::vector<trace::Period> periods_;
  std::chrono::nanoseconds full_length_ = std::chrono::milliseconds{100};
  std::chrono::nanoseconds last_time_{};
  Usage last_;
};

}  // namespace skelcast::watcher
