// The open cache: runs reads and writes as transactions, and keeps every write within the limits.
#pragma once

#include <atomic>
#include <functional>
#include <shared_mutex>

#include "skeleton_cache/cache.hpp"
#include "skeleton_cache/directory.hpp"
#include "skeleton_cache/tables.hpp"

namespace skelcast::skeleton_cache {

class Store {
 public:
  Store(const std::filesystem::path& directory, const Limits& limits);

  /// Returns what `look` returns, which must not point into the tables.
  auto read(const auto& look) const {
    const std::shared_lock lock(resizing_);
    return look(Tables(environment_, Tables::Access::read, tables_));
  }

  /// Commits the change, or throws. `change` may be run more than once.
  void write(const std::function<void(Tables&)>& change);

  [[nodiscard]] Limits limits() const;
  void set_limits(const Limits& limits);

  [[nodiscard]] const CacheDirectory& directory() const { return directory_; }

  std::atomic<std::uint64_t> evicted = 0;

 private:
  void commit(const std::function<void(Tables&)>& change, std::uint64_t room);

  CacheDirectory directory_;
  lmdb::Environment environment_;
  TableSet tables_;
  /// Shared by transactions. The map can move only while there is none.
  mutable std::shared_mutex resizing_;
  Limits limits_;
  std::uint64_t mapped_room_;
};

}  // namespace skelcast::skeleton_cache
