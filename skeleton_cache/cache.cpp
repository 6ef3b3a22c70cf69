// The cache as a whole: opening, limits, state and upkeep. Skeletons and history have files of their own.
#include "skeleton_cache/cache.hpp"

#include <set>

#include "skeleton_cache/eviction.hpp"
#include "skeleton_cache/keys.hpp"
#include "skeleton_cache/records.hpp"
#include "skeleton_cache/store.hpp"
#include "skeleton_cache/verification.hpp"

namespace skelcast::skeleton_cache {
namespace {

Verification verification_of(const Inspection& inspection) {
  Verification verification{.records = inspection.records};
  for (const Fault& fault : inspection.faults) verification.problems.push_back(fault.description);
  return verification;
}

}  // namespace

Cache::Cache(const std::filesystem::path& directory, const Limits& limits)
    : store_(std::make_unique<Store>(directory, limits)) {}

Cache::~Cache() = default;

std::optional<std::filesystem::path> Cache::set_aside() const { return store_->directory().set_aside(); }

void Cache::set_limits(const Limits& limits) { store_->set_limits(limits); }

void Cache::put_state(std::string_view name, std::string_view bytes) {
  const std::string record = encode(State{std::string(bytes)});
  store_->write([&](Tables& tables) { tables.put(tables.named.state, name, record); });
}

std::optional<std::string> Cache::find_state(std::string_view name) const {
  auto state = store_->read(
      [&](const Tables& tables) { return decode_if_sound<State>(tables.get(tables.named.state, name)); });
  return state ? std::optional(std::move(state->bytes)) : std::nullopt;
}

std::size_t Cache::collect_garbage(core::Instant now) {
  const Limits limits = store_->limits();
  std::size_t removed = 0;
  store_->write([&](Tables& tables) {
    removed = expire(tables, now, std::chrono::ceil<std::chrono::seconds>(limits.retention));
    // The limits may have been lowered since the records were stored.
    std::set<core::UserId> owners;
    for (const Holding& holding : tables.holdings()) owners.insert(holding.owner);
    for (const core::UserId owner : owners) removed += shrink_owner(tables, owner, limits.user_quota_bytes);
    removed += shrink_cache(tables, limits.map_bytes);
  });
  return removed;
}

std::size_t Cache::forget(core::UserId user) {
  std::size_t removed = 0;
  store_->write([&](Tables& tables) {
    removed = shrink_owner(tables, user, 0);
    removed += tables.erase_where(tables.named.links, make_key(user));
    removed += tables.erase_where(tables.named.jobs, "",
                                  [&](std::string_view key) { return user_of_job_key(key) == user; });
    removed += tables.erase_where(tables.named.outcomes, "",
                                  [&](std::string_view key) { return user_of_outcome_key(key) == user; });
  });
  return removed;
}

Usage Cache::usage() const {
  const Limits limits = store_->limits();
  return store_->read([&](const Tables& tables) {
    return Usage{.limits = limits,
                 .bytes = tables.bytes_of(tables.named.all()),
                 .skeletons = tables.count(tables.named.skeletons),
                 .results = tables.count(tables.named.results),
                 .jobs = tables.count(tables.named.jobs),
                 .outcomes = tables.count(tables.named.outcomes),
                 .evicted = store_->evicted};
  });
}

Verification Cache::verify() const { return verification_of(store_->read(inspect_tables)); }

Verification Cache::repair() {
  Inspection inspection;
  store_->write([&](Tables& tables) {
    inspection = inspect_tables(tables);
    for (const Fault& fault : inspection.faults) {
      if (fault.skeleton) tables.erase_skeleton(*fault.skeleton);
      tables.erase(fault.table, fault.key);
    }
  });
  return verification_of(inspection);
}

}  // namespace skelcast::skeleton_cache
