#include "tracer/watcher/timeline.hpp"

#include <algorithm>

namespace skelcast::watcher {
namespace {

trace::Period joined(const trace::Period& one, const trace::Period& other) {
  return {one.length + other.length,
          one.cpu_time + other.cpu_time,
          one.busy + other.busy,
          one.thread_time + other.thread_time,
          one.device_wait + other.device_wait,
          one.read_bytes + other.read_bytes,
          one.written_bytes + other.written_bytes,
          std::max(one.resident_bytes, other.resident_bytes),
          one.bytes_in + other.bytes_in,
          one.bytes_out + other.bytes_out,
          trace::sum_of(one.code, other.code)};
}

}  // namespace

void Timeline::add(std::chrono::nanoseconds now, const Usage& usage, const trace::CodeCounts& sampled) {
  const auto length = now - last_time_;
  const bool is_busy = usage.running_threads > 0;
  const trace::Period since_last{length,
                                 usage.user_time + usage.system_time - last_.user_time - last_.system_time,
                                 is_busy ? length : 0 * length,
                                 usage.running_threads * length,
                                 !is_busy && usage.waits_for_device ? length : 0 * length,
                                 usage.read_bytes - last_.read_bytes,
                                 usage.written_bytes - last_.written_bytes,
                                 usage.resident_bytes,
                                 usage.bytes_in - last_.bytes_in,
                                 usage.bytes_out - last_.bytes_out,
                                 sampled};
  last_time_ = now;
  last_ = usage;
  if (periods_.size() == trace::kMaxPeriods && periods_.back().length >= full_length_) {
    for (std::size_t index = 0; index < trace::kMaxPeriods / 2; ++index)
      periods_[index] = joined(periods_[2 * index], periods_[2 * index + 1]);
    periods_.resize(trace::kMaxPeriods / 2);
    full_length_ *= 2;
  }
  if (periods_.empty() || periods_.back().length >= full_length_) periods_.emplace_back();
  periods_.back() = joined(periods_.back(), since_last);
}

}  // namespace skelcast::watcher
