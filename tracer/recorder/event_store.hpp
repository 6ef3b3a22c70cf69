// Keeps a run's events within a fixed number of entries, however long or busy the run is.
//
// The run is divided into stretches, each from one anchor to the next, and each keeps its first events up to
// a quota. There is no quota until the store first fills, and it falls whenever the store fills again. So a
// quiet phase stays whole while a busy one is cut short, and every part of the run keeps its share.
#pragma once

#include <limits>
#include <span>
#include <vector>

#include "tracer/recorder/anchors.hpp"
#include "tracer/recorder/entry.hpp"

namespace skelcast::tracer {

/// Some of a store's entries, and the times for which they are every event.
struct Selection {
  struct Run {
    std::size_t first = 0;
    std::size_t size = 0;
  };

  std::vector<Run> runs;
  std::vector<trace::TimeRange> kept;
  bool has_everything = true;
};

class EventStore {
 public:
  static constexpr std::size_t kMinCapacity = 2048;
  static constexpr std::size_t kUnlimited = std::numeric_limits<std::size_t>::max();

  /// Ranks with the same capacity choose the same anchors.
  EventStore(std::size_t capacity, Time start);

  /// How far this rank's clock is ahead of rank 0's, so that later anchors fall at the same moments.
  void set_clock_offset(Duration offset);

  /// Call before the events of each call, with the time at which it returned.
  void advance_to(Time now) {
    if (now >= next_anchor_) [[unlikely]]
      pass_anchors(now);
  }

  void add(const Record& record, const Details& details) {
    if (!keeping_) return;
    std::size_t& kept = stretches_.back().size;
    if (details.entries() == 0 && entries_.size() < capacity_ && kept < quota_) [[likely]] {
      entries_.emplace_back(record);
      ++kept;
    } else {
      keep(record, details);
    }
  }

  /// The most peers that one event may list.
  [[nodiscard]] std::size_t max_shares() const { return max_shares_; }

  [[nodiscard]] std::span<const Entry> entries() const { return entries_; }

  /// Changes whenever entries are moved or removed, rather than appended.
  [[nodiscard]] std::uint64_t generation() const { return generation_; }

  /// What would be left up to `now` if the store had to shrink to about `max_entries`.
  [[nodiscard]] Selection select(Time now, std::size_t max_entries = kUnlimited) const;

 private:
  struct Stretch {
    Time anchor;  ///< On rank 0's clock.
    Time begin;
    Time cut_at = Time::max();  ///< Up to here it has every event.
    std::size_t first = 0;
    std::size_t size = 0;

    [[nodiscard]] bool whole() const { return cut_at == Time::max(); }
  };

  void keep(const Record& record, const Details& details);
  void pass_anchors(Time now);
  void drop_stretches_without_anchor();
  void lower_quota();
  [[nodiscard]] std::size_t quota_that_fits(std::size_t max_entries) const;
  [[nodiscard]] Stretch cut(Stretch stretch, std::size_t quota) const;
  void close_gaps();

  std::size_t capacity_;
  std::size_t cells_;
  std::size_t max_shares_;
  std::size_t quota_ = kUnlimited;
  Time start_;
  Duration clock_offset_{};
  AnchorLevel level_;
  Time next_anchor_;
  bool keeping_ = true;
  std::uint64_t generation_ = 0;
  std::vector<Stretch> stretches_;
  std::vector<Entry> entries_;
};

}  // namespace skelcast::tracer
