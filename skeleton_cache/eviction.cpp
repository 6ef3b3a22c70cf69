#include "skeleton_cache/eviction.hpp"

#include <algorithm>
#include <deque>
#include <map>

#include "core/settings.hpp"
#include "skeleton_cache/keys.hpp"

namespace skelcast::skeleton_cache {
namespace {

/// Finding the oldest takes a scan of the keys, so one scan removes many: a table's oldest twentieth.
constexpr std::size_t kHistoryParts = 20;

/// Every skeleton, in the order in which to remove them.
std::deque<core::Digest> eviction_order(std::vector<Holding> holdings) {
  // A skeleton's rank is what its owner will still hold when its turn comes.
  std::ranges::reverse(holdings);
  std::map<core::UserId, std::uint64_t> held;
  std::multimap<std::uint64_t, core::Digest> ranked;
  for (const Holding& holding : holdings) ranked.emplace(held[holding.owner] += holding.charged, holding.id);

  std::deque<core::Digest> order;
  for (const auto& [bytes, id] : ranked) order.push_front(id);
  return order;
}

constexpr std::string_view kCutoffKey = "expired";

/// Before the first expiry, what the usual retention would have given at the time of the newest record.
core::Instant last_cutoff(const Tables& tables, std::chrono::seconds retention) {
  if (const auto stored = tables.get(tables.named.format, kCutoffKey)) return KeyReader(*stored).instant();
  core::Instant newest;
  for (const Holding& holding : tables.holdings()) newest = std::max(newest, holding.last_used);
  for (const lmdb::Table table : tables.named.history())
    tables.scan(table, "",
                [&](std::string_view key, std::string_view) { newest = std::max(newest, stored_at(key)); });
  const auto usual = std::chrono::ceil<std::chrono::seconds>(core::Settings{}.retention);
  return (newest == core::Instant{} ? core::now() : newest) - std::max(retention, usual);
}

std::size_t drop_oldest_history(Tables& tables) {
  const lmdb::Table largest =
      std::ranges::max(tables.named.history(), {}, [&](lmdb::Table table) { return tables.bytes(table); });
  std::vector<core::Instant> times;
  tables.scan(largest, "", [&](std::string_view key, std::string_view) { times.push_back(stored_at(key)); });
  if (times.empty()) return 0;

  const auto boundary = times.begin() + static_cast<std::ptrdiff_t>(times.size() / kHistoryParts);
  std::ranges::nth_element(times, boundary);
  // An import stores all its rows in the same second, so the count ends the removal, not the time.
  auto wanted = boundary - times.begin() + 1;
  return tables.erase_where(
      largest, "", [&](std::string_view key) { return stored_at(key) <= *boundary && wanted-- > 0; });
}

}  // namespace

std::size_t shrink_owner(Tables& tables, core::UserId owner, std::uint64_t bytes) {
  const std::vector<Holding> holdings = tables.holdings(owner);
  std::uint64_t held = 0;
  for (const Holding& holding : holdings) held += holding.charged;

  std::size_t removed = 0;
  for (; held > bytes; ++removed) {
    tables.erase_skeleton(holdings[removed].id);
    held -= holdings[removed].charged;
  }
  return removed;
}

std::size_t shrink_cache(Tables& tables, std::uint64_t bytes) {
  const auto over = [&] { return tables.bytes_of(tables.named.all()) > bytes; };
  if (!over()) return 0;

  std::deque<core::Digest> skeletons = eviction_order(tables.holdings());
  std::size_t removed = 0;
  while (over()) {
    const bool history_goes = skeletons.empty() || tables.bytes_of(tables.named.history()) > bytes / 2;
    if (const std::size_t dropped = history_goes ? drop_oldest_history(tables) : 0; dropped > 0) {
      removed += dropped;
      continue;
    }
    if (skeletons.empty()) break;
    tables.erase_skeleton(skeletons.front());
    skeletons.pop_front();
    ++removed;
  }
  return removed;
}

std::size_t expire(Tables& tables, core::Instant now, std::chrono::seconds retention) {
  const auto cutoff =
      std::min<core::Instant>(now - retention, last_cutoff(tables, retention) + kLargestExpiryStep);
  tables.put(tables.named.format, kCutoffKey, make_key(cutoff));
  std::size_t removed = 0;
  for (const Holding& holding : tables.holdings()) {
    if (holding.last_used >= cutoff) continue;
    tables.erase_skeleton(holding.id);
    ++removed;
  }
  for (const lmdb::Table table : tables.named.history()) {
    removed += tables.erase_where(table, "", [&](std::string_view key) { return stored_at(key) < cutoff; });
  }
  return removed;
}

}  // namespace skelcast::skeleton_cache
