#include "skeleton_cache/store.hpp"

#include <mutex>

#include "skeleton_cache/eviction.hpp"

namespace skelcast::skeleton_cache {
namespace {

/// Leaves room for pages that are free but cannot be reused yet.
std::uint64_t map_size_for(std::uint64_t room) { return 2 * room; }

}  // namespace

Store::Store(const std::filesystem::path& directory, const Limits& limits)
    : directory_(directory, map_size_for(limits.map_bytes)),
      environment_(directory, map_size_for(limits.map_bytes)),
      tables_(TableSet::open(environment_)),
      limits_(limits),
      mapped_room_(limits.map_bytes) {}

void Store::write(const std::function<void(Tables&)>& change) {
  constexpr int kRetries = 3;
  const std::shared_lock lock(resizing_);
  std::uint64_t room = limits_.map_bytes;
  for (int retry = 0;; ++retry) {
    try {
      commit(change, limits_.map_bytes);
      return;
    } catch (const lmdb::Error& error) {
      if (error.cause() != lmdb::Error::Cause::map_full || retry == kRetries) throw;
    }
    // A skeleton needs consecutive pages, and the free ones are scattered. Free some more, and commit once
    // again, because LMDB holds back the pages that the latest commit freed.
    room -= room / 4;
    commit([](Tables&) {}, room);
    commit([](Tables& tables) { tables.rewrite_version(); }, room);
  }
}

void Store::commit(const std::function<void(Tables&)>& change, std::uint64_t room) {
  Tables tables(environment_, Tables::Access::write, tables_);
  change(tables);
  const std::size_t removed = shrink_cache(tables, room);
  tables.commit();
  evicted += removed;
}

Limits Store::limits() const {
  const std::shared_lock lock(resizing_);
  return limits_;
}

void Store::set_limits(const Limits& limits) {
  if (this->limits() == limits) return;
  const std::unique_lock lock(resizing_);
  if (limits.map_bytes > mapped_room_) {
    environment_.resize(map_size_for(limits.map_bytes));
    mapped_room_ = limits.map_bytes;
  }
  limits_ = limits;
}

}  // namespace skelcast::skeleton_cache
