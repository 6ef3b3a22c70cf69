// The cache's tables as seen inside one transaction, with the steps that keep them consistent.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "skeleton_cache/lmdb/environment.hpp"
#include "skeleton_cache/records.hpp"

namespace skelcast::skeleton_cache {

/// keys.hpp gives their keys.
struct TableSet {
  lmdb::Table format, skeletons, contents, holdings, results, links, jobs, outcomes, state;

  /// Creates what is missing. Refuses a cache that a newer release wrote.
  [[nodiscard]] static TableSet open(const lmdb::Environment& environment);

  [[nodiscard]] std::vector<lmdb::Table> all() const {
    return {skeletons, contents, holdings, results, links, jobs, outcomes, state};
  }
  /// Those whose keys end in the time of storing.
  [[nodiscard]] std::vector<lmdb::Table> history() const { return {links, jobs, outcomes}; }
};

/// One row of the index that quotas and eviction work from.
struct Holding {
  core::UserId owner{};
  core::Instant last_used;
  core::Digest id;
  /// What counts toward the quota: at least a page, so that the number of skeletons is bounded too.
  std::uint64_t charged = 0;
  bool shared = false;

  [[nodiscard]] static Holding of(const SkeletonEntry& entry);
  [[nodiscard]] std::string key() const;
};

class Tables : public lmdb::Transaction {
 public:
  using KeyFilter = std::function<bool(std::string_view key)>;

  Tables(const lmdb::Environment& environment, Access access, const TableSet& set)
      : Transaction(environment, access), named(set) {}

  /// By owner, each one's least recently used first.
  [[nodiscard]] std::vector<Holding> holdings(std::optional<core::UserId> owner = std::nullopt) const;
  [[nodiscard]] std::optional<SkeletonEntry> find_entry(const core::Digest& id) const;

  template <class Value>
  [[nodiscard]] std::vector<Value> sound_records(lmdb::Table table, std::string_view prefix) const {
    std::vector<Value> values;
    scan(table, prefix, [&](std::string_view, std::string_view bytes) {
      if (auto value = decode_if_sound<Value>(bytes)) values.push_back(std::move(*value));
    });
    return values;
  }

  /// A write that changes nothing. LMDB skips the commit of an empty transaction.
  void rewrite_version();

  /// Writes an entry and its holding, in place of earlier ones.
  void put_entry(const SkeletonEntry& entry);

  /// Takes its contents and results with it. Returns whether it was there.
  bool erase_skeleton(const core::Digest& id);

  /// Returns the number of keys erased. Without a filter, all with the prefix go.
  std::size_t erase_where(lmdb::Table table, std::string_view prefix, const KeyFilter& filter = {});

  /// Writes under `key` and the present time, in place of all that start with `replaced`.
  void put_dated(lmdb::Table table, std::string_view replaced, const std::string& key,
                 std::string_view value);

  [[nodiscard]] std::uint64_t bytes_of(const std::vector<lmdb::Table>& tables) const;

  const TableSet& named;

 private:
  void erase_holding(const core::Digest& id);
};

}  // namespace skelcast::skeleton_cache
