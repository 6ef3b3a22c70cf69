#include "skeleton_cache/tables.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "skeleton_cache/keys.hpp"
#include "skeleton_cache/migration.hpp"
#include "skeleton_cache/records.hpp"

namespace skelcast::skeleton_cache {
namespace {

constexpr std::uint64_t kLeastCharge = 4096;

Holding holding_from_key(std::string_view key) {
  KeyReader reader(key);
  return {.owner = reader.user(),
          .last_used = reader.instant(),
          .id = reader.digest(),
          .charged = reader.number<std::uint64_t>(),
          .shared = reader.number<std::uint8_t>() != 0};
}

}  // namespace

TableSet TableSet::open(const lmdb::Environment& environment) {
  lmdb::Transaction transaction(environment, lmdb::Transaction::Access::write);
  const lmdb::Table format = transaction.open_table("format");
  const auto version = KeyReader(transaction.get(format, "version").value_or("")).number<std::uint32_t>();
  if (version > kCacheFormatVersion) {
    throw core::FormatError(
        fmt::format("the cache {} has format version {} and this release reads up to {}: upgrade Skelcast",
                    environment.directory().string(), version, kCacheFormatVersion));
  }
  // Written only when it changes, so that an existing cache opens on a full disk.
  if (version != kCacheFormatVersion) transaction.put(format, "version", make_key(kCacheFormatVersion));
  const TableSet set{.format = format,
                     .skeletons = transaction.open_table("skeletons"),
                     .contents = transaction.open_table("contents"),
                     .holdings = transaction.open_table("holdings"),
                     .results = transaction.open_table("results"),
                     .links = transaction.open_table("links"),
                     .jobs = transaction.open_table("jobs"),
                     .outcomes = transaction.open_table("outcomes"),
                     .state = transaction.open_table("state")};
  if (version == 1) migrate_from_version_1(transaction, set);
  transaction.commit();
  return set;
}

Holding Holding::of(const SkeletonEntry& entry) {
  return {.owner = entry.owner,
          .last_used = entry.last_used,
          .id = entry.id,
          .charged = std::max(entry.bytes, kLeastCharge),
          .shared = entry.shared};
}

std::string Holding::key() const {
  return make_key(owner, last_used, id, charged, static_cast<std::uint8_t>(shared));
}

std::vector<Holding> Tables::holdings(std::optional<core::UserId> owner) const {
  std::vector<Holding> found;
  scan(named.holdings, owner ? make_key(*owner) : "",
       [&](std::string_view key, std::string_view) { found.push_back(holding_from_key(key)); });
  return found;
}

std::optional<SkeletonEntry> Tables::find_entry(const core::Digest& id) const {
  return decode_if_sound<SkeletonEntry>(get(named.skeletons, make_key(id)));
}

void Tables::rewrite_version() { put(named.format, "version", make_key(kCacheFormatVersion)); }

void Tables::put_entry(const SkeletonEntry& entry) {
  erase_holding(entry.id);
  put(named.skeletons, make_key(entry.id), encode(entry));
  put(named.holdings, Holding::of(entry).key(), "");
}

bool Tables::erase_skeleton(const core::Digest& id) {
  const std::string key = make_key(id);
  erase_holding(id);
  erase_where(named.results, key);
  erase(named.contents, key);
  return erase(named.skeletons, key);
}

void Tables::erase_holding(const core::Digest& id) {
  const std::optional<SkeletonEntry> entry = find_entry(id);
  if (entry && erase(named.holdings, Holding::of(*entry).key())) return;
  // A damaged entry cannot say where its holding is.
  erase_where(named.holdings, make_key(owner_of(id)),
              [&](std::string_view key) { return holding_from_key(key).id == id; });
}

std::size_t Tables::erase_where(lmdb::Table table, std::string_view prefix, const KeyFilter& filter) {
  std::vector<std::string> keys;
  scan(table, prefix, [&](std::string_view key, std::string_view) {
    if (!filter || filter(key)) keys.emplace_back(key);
  });
  for (const std::string& key : keys) erase(table, key);
  return keys.size();
}

void Tables::put_dated(lmdb::Table table, std::string_view replaced, const std::string& key,
                       std::string_view value) {
  erase_where(table, replaced);
  put(table, key + make_key(core::now()), value);
}

std::uint64_t Tables::bytes_of(const std::vector<lmdb::Table>& tables) const {
  std::uint64_t total = 0;
  for (const lmdb::Table table : tables) total += bytes(table);
  return total;
}

}  // namespace skelcast::skeleton_cache
