// The cache's skeletons and their results. A skeleton's bytes are stored and checksummed, never parsed.
#include <fmt/core.h>

#include <stdexcept>

#include "skeleton_cache/cache.hpp"
#include "skeleton_cache/eviction.hpp"
#include "skeleton_cache/keys.hpp"
#include "skeleton_cache/records.hpp"
#include "skeleton_cache/store.hpp"

namespace skelcast::skeleton_cache {
namespace {

/// Bounds the size of one skeleton, so that it cannot empty the cache.
constexpr std::uint64_t kSkeletonsThatMustFit = 4;
/// The pages that an entry and its index may add.
constexpr std::uint64_t kRoomForAnEntry = 64 << 10;

void refuse_if_too_large(std::uint64_t bytes, std::uint64_t limit, std::string_view setting) {
  if (bytes <= limit) return;
  throw std::runtime_error(
      fmt::format("a skeleton of {} bytes is over the limit of {}; an administrator can raise {}", bytes,
                  limit, setting));
}

std::vector<SkeletonEntry> entries_where(const Store& store,
                                         const std::function<bool(const Holding&)>& wanted) {
  return store.read([&](const Tables& tables) {
    std::vector<SkeletonEntry> entries;
    for (const Holding& holding : tables.holdings()) {
      if (!wanted(holding)) continue;
      if (auto entry = tables.find_entry(holding.id)) entries.push_back(std::move(*entry));
    }
    return entries;
  });
}

void amend_entry(Store& store, const core::Digest& id, const std::function<void(SkeletonEntry&)>& amend) {
  store.write([&](Tables& tables) {
    const std::optional<SkeletonEntry> before = tables.find_entry(id);
    if (!before) return;
    SkeletonEntry after = *before;
    amend(after);
    if (after != *before) tables.put_entry(after);
  });
}

}  // namespace

void Cache::put_skeleton(const SkeletonEntry& entry, std::string_view bytes) {
  if (owner_of(entry.id) != entry.owner) {
    throw std::invalid_argument(fmt::format("skeleton {} does not bear its owner's id", entry.id.hex()));
  }
  SkeletonEntry complete = entry;
  complete.bytes = bytes.size();
  complete.checksum = core::digest_of(bytes);

  const Limits limits = store_->limits();
  const std::uint64_t charged = Holding::of(complete).charged;
  refuse_if_too_large(charged, limits.user_quota_bytes, "skelcast_user_quota_mib");
  refuse_if_too_large(charged, limits.map_bytes / kSkeletonsThatMustFit, "skelcast_cache_mib");

  std::size_t evicted = 0;
  store_->write([&](Tables& tables) {
    tables.erase_skeleton(entry.id);
    // Room is made first, so that the newcomer is not the one to go.
    evicted = shrink_owner(tables, entry.owner, limits.user_quota_bytes - charged);
    evicted += shrink_cache(tables, limits.map_bytes - charged - kRoomForAnEntry);
    tables.put_entry(complete);
    tables.put(tables.named.contents, make_key(entry.id), bytes);
  });
  store_->evicted += evicted;
}

std::optional<SkeletonEntry> Cache::find_skeleton(const core::Digest& id) const {
  return store_->read([&](const Tables& tables) { return tables.find_entry(id); });
}

std::optional<std::string> Cache::skeleton_bytes(const core::Digest& id) const {
  return store_->read([&](const Tables& tables) -> std::optional<std::string> {
    const auto entry = tables.find_entry(id);
    const auto contents = tables.get(tables.named.contents, make_key(id));
    if (!entry || !contents || core::digest_of(*contents) != entry->checksum) return std::nullopt;
    return std::string(*contents);
  });
}

std::vector<SkeletonEntry> Cache::skeletons() const {
  return entries_where(*store_, [](const Holding&) { return true; });
}

std::vector<SkeletonEntry> Cache::skeletons_visible_to(core::UserId user) const {
  return entries_where(*store_,
                       [&](const Holding& holding) { return holding.owner == user || holding.shared; });
}

void Cache::mark_used(const core::Digest& id, core::Instant when) {
  amend_entry(*store_, id, [&](SkeletonEntry& entry) { entry.last_used = std::max(entry.last_used, when); });
}

void Cache::set_shared(const core::Digest& id, bool shared) {
  amend_entry(*store_, id, [&](SkeletonEntry& entry) { entry.shared = shared; });
}

bool Cache::remove_skeleton(const core::Digest& id) {
  bool was_there = false;
  store_->write([&](Tables& tables) { was_there = tables.erase_skeleton(id); });
  return was_there;
}

void Cache::put_result(const ClassResult& result) {
  const std::string key = make_key(result.skeleton, result.node_class, result.source, result.ranks);
  store_->write([&](Tables& tables) {
    if (tables.get(tables.named.skeletons, make_key(result.skeleton))) {
      tables.put(tables.named.results, key, encode(result));
    }
  });
}

std::vector<ClassResult> Cache::results(const core::Digest& skeleton) const {
  return store_->read([&](const Tables& tables) {
    return tables.sound_records<ClassResult>(tables.named.results, make_key(skeleton));
  });
}

}  // namespace skelcast::skeleton_cache
