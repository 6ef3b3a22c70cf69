// Opens, cuts and drops stretches. Adding events allocates nothing.
#include "tracer/recorder/event_store.hpp"

#include <algorithm>

#include "core/huge_pages.hpp"

namespace skelcast::tracer {
namespace {

/// Fewer stretches in a small store, so that each is long enough to overlap with the other ranks'.
std::size_t cells_for(std::size_t capacity) { return std::clamp<std::size_t>(capacity / 1024, 8, 64); }

}  // namespace

EventStore::EventStore(std::size_t capacity, Time start)
    : capacity_{std::max(capacity, kMinCapacity)},
      cells_{cells_for(capacity_)},
      max_shares_{capacity_ / cells_ / 4},
      start_{start},
      next_anchor_{level_.first_after(start)},
      entries_{core::large_reserve<Entry>(capacity_)} {
  stretches_.reserve(2 * cells_);
  stretches_.push_back({.anchor = start, .begin = start});
}

void EventStore::set_clock_offset(Duration offset) {
  clock_offset_ = offset;
  next_anchor_ = level_.first_after(next_anchor_ - offset) + offset;
}

void EventStore::keep(const Record& record, const Details& details) {
  const std::size_t needed = details.entries() + 1;
  if (entries_.size() + needed > capacity_) [[unlikely]] {
    lower_quota();
    if (!keeping_) return;
  }
  append_event(entries_, record, details);
  Stretch& current = stretches_.back();
  current.size += needed;
  if (current.size > quota_) [[unlikely]] {
    current.cut_at = std::max(record.start, current.begin);
    keeping_ = false;
  }
}

void EventStore::pass_anchors(Time now) {
  Time anchor = next_anchor_ - clock_offset_;
  if (const AnchorLevel level = AnchorLevel::spanning(now - start_, cells_); level != level_) {
    level_ = level;
    drop_stretches_without_anchor();
    anchor = level_.first_after(anchor - Duration{1});
  }
  for (; anchor + clock_offset_ <= now; anchor = level_.first_after(anchor)) {
    stretches_.push_back({.anchor = anchor, .begin = anchor + clock_offset_, .first = entries_.size()});
  }
  next_anchor_ = anchor + clock_offset_;
  keeping_ = stretches_.back().whole();
}

void EventStore::drop_stretches_without_anchor() {
  std::size_t last = 0;
  bool continues_last = stretches_.front().whole();
  for (std::size_t index = 1; index < stretches_.size(); ++index) {
    const Stretch stretch = stretches_[index];
    if (level_.has(stretch.anchor)) {
      stretches_[++last] = stretch;
      continues_last = stretch.whole();
    } else if (continues_last) {
      stretches_[last].size += stretch.size;
      stretches_[last].cut_at = stretch.cut_at;
      continues_last = stretch.whole();
    }
  }
  stretches_.resize(last + 1);
  close_gaps();
}

/// Frees half of the store at once, so that a run pays for only a few compactions.
void EventStore::lower_quota() {
  quota_ = quota_that_fits(capacity_ / 2);
  for (Stretch& stretch : stretches_) stretch = cut(stretch, quota_);
  close_gaps();
  keeping_ = stretches_.back().whole();
}

std::size_t EventStore::quota_that_fits(std::size_t max_entries) const {
  const auto size_within = [this](std::size_t quota) {
    std::size_t size = 0;
    for (const Stretch& stretch : stretches_) size += std::min(stretch.size, quota);
    return size;
  };
  std::size_t quota = std::min(quota_, capacity_);
  while (size_within(quota) > max_entries) quota = quota * 7 / 8;
  return quota;
}

EventStore::Stretch EventStore::cut(Stretch stretch, std::size_t quota) const {
  if (stretch.size <= quota) return stretch;
  // The event that crosses the quota stays, as it does in keep().
  std::size_t last = quota;
  while (!std::holds_alternative<Record>(entries_[stretch.first + last])) ++last;
  stretch.size = last + 1;
  stretch.cut_at = std::max(std::get<Record>(entries_[stretch.first + last]).start, stretch.begin);
  return stretch;
}

void EventStore::close_gaps() {
  Entry* const entries = entries_.data();
  std::size_t size = 0;
  for (Stretch& stretch : stretches_) {
    if (stretch.first != size) std::copy_n(entries + stretch.first, stretch.size, entries + size);
    stretch.first = size;
    size += stretch.size;
  }
  if (size == entries_.size()) return;
  entries_.resize(size);
  ++generation_;
}

Selection EventStore::select(Time now, std::size_t max_entries) const {
  const std::size_t quota = max_entries < entries_.size() ? quota_that_fits(max_entries) : kUnlimited;
  Selection selection;
  bool continues = false;
  for (const Stretch& stored : stretches_) {
    const Stretch stretch = cut(stored, quota);
    if (!continues) {
      selection.runs.push_back({stretch.first, 0});
      selection.kept.push_back({stretch.begin, stretch.begin});
    }
    selection.runs.back().size += stretch.size;
    selection.kept.back().end = std::max(std::min(stretch.cut_at, now), stretch.begin);
    continues = stretch.whole();
    selection.has_everything = selection.has_everything && continues;
  }
  return selection;
}

}  // namespace skelcast::tracer
