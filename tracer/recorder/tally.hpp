// Totals of the whole run in fixed memory: by time, in bins that double in width, and by operation and size.
#pragma once

#include <array>
#include <limits>

#include "tracer/recorder/entry.hpp"

namespace skelcast::tracer {

class Tally {
 public:
  explicit Tally(Time start) : start_{start} {}

  /// Chooses the bin for what is counted next. Time must not go back.
  void advance_to(Time now) {
    while (bin_holding(now) >= bins_.size()) [[unlikely]] widen_bins();
    current_ = bin_holding(now);
  }

  void count_polls(const trace::Compute& phase) {
    failed_polls_ += phase.failed_polls;
    bins_[current_].communication += phase.polling;
  }

  void count_time(Operation operation, Duration time) {
    trace::Activity& bin = bins_[current_];
    (trace::is_file_operation(operation) ? bin.file_io : bin.communication) += time;
  }

  /// Returns how many of its kind and size class came before it.
  std::uint64_t count_operation(Operation operation, std::uint64_t bytes, Duration time) {
    trace::Activity& bin = bins_[current_];
    ++bin.operations;
    if (operation == Operation::send) {
      bin.sent_bytes += bytes;
    } else if (operation == Operation::file_read) {
      bin.read_bytes += bytes;
    } else if (operation == Operation::file_write) {
      bin.written_bytes += bytes;
    } else if (operation != Operation::receive) {
      bin.collective_bytes += bytes;
    }

    Sum& sum = by_size_[static_cast<std::size_t>(operation)][trace::size_class_of(bytes)];
    sum.bytes += bytes;
    sum.time += time;
    return sum.count++;
  }

  /// Fills in the timeline, the activity, the size classes and the failed polls.
  void report(trace::Totals& totals) const;

 private:
  struct Sum {
    std::uint64_t count = 0;
    std::uint64_t bytes = 0;
    Duration time{};
  };
  static constexpr std::size_t kSizeClasses = std::numeric_limits<std::uint64_t>::digits + 1;

  [[nodiscard]] std::size_t bin_holding(Time time) const {
    return static_cast<std::size_t>((time - start_).count()) >> bin_bits_;
  }

  void widen_bins();

  Time start_;
  unsigned bin_bits_ = 20;  ///< Bins start about 1 ms wide.
  std::size_t current_ = 0;
  std::uint64_t failed_polls_ = 0;
  std::array<trace::Activity, 256> bins_{};
  std::array<std::array<Sum, kSizeClasses>, trace::kOperationCount> by_size_{};
};

}  // namespace skelcast::tracer
