// Keeps examples of large operations from the whole run, because sampling by time misses the rare ones.
#pragma once

#include <bit>
#include <span>
#include <vector>

#include "tracer/recorder/entry.hpp"

namespace skelcast::tracer {

class HeavyExamples {
 public:
  explicit HeavyExamples(std::size_t capacity) : capacity_{capacity} { entries_.reserve(capacity); }

  /// The first eight, then four from each doubling: about 120 of a billion.
  [[nodiscard]] static bool is_example(std::uint64_t ordinal) {
    return ordinal < 2 * kPerDoubling || ordinal % (std::bit_floor(ordinal) / kPerDoubling) == 0;
  }

  /// `ordinal` counts operations of this kind and size class in a way that all members agree on;
  /// `ordinal_in_rank` counts all of this rank's.
  void offer(Record record, Details details, std::uint64_t ordinal, std::uint64_t ordinal_in_rank) {
    if (!is_example(ordinal)) return;
    // The second half is saved for kinds that have not been seen yet.
    const std::size_t room = ordinal_in_rank < 2 ? capacity_ : capacity_ / 2;
    details.compute = nullptr;
    if (entries_.size() + details.entries() + 1 > room) return;

    if (record.completion) record.start = record.posted;
    record.completion = false;
    record.same_call = false;
    record.request = RequestId::none;
    record.compute = {};
    append_event(entries_, record, details);
  }

  /// Only ever appended to.
  [[nodiscard]] std::span<const Entry> entries() const { return entries_; }

 private:
  static constexpr std::uint64_t kPerDoubling = 4;

  std::size_t capacity_;
  std::vector<Entry> entries_;
};

}  // namespace skelcast::tracer
