// The cache's history: links from work to skeletons, job records and outcomes.
#include <deque>
#include <map>

#include "skeleton_cache/cache.hpp"
#include "skeleton_cache/keys.hpp"
#include "skeleton_cache/records.hpp"
#include "skeleton_cache/store.hpp"

namespace skelcast::skeleton_cache {
namespace {

/// Above every job id of Slurm's.
constexpr std::uint32_t kFirstImportedPlace = 1U << 31;

std::string key_among_equals(const core::Outcome& outcome) {
  return make_key(outcome.ended, outcome.features.user, outcome.features.submitted);
}

void put_outcome(Tables& tables, const core::Outcome& outcome, std::uint32_t place) {
  const std::string key = key_among_equals(outcome) + make_key(place);
  tables.put_dated(tables.named.outcomes, key, key, encode(std::span(&outcome, 1)));
}

}  // namespace

void Cache::put_link(const WorkLink& link) {
  const std::string key = link_key(link.features);
  store_->write([&](Tables& tables) { tables.put_dated(tables.named.links, key, key, encode(link)); });
}

std::vector<WorkLink> Cache::links(core::UserId user, std::optional<core::Digest> work) const {
  return store_->read([&](const Tables& tables) {
    return tables.sound_records<WorkLink>(tables.named.links, work ? make_key(user, *work) : make_key(user));
  });
}

void Cache::put_jobs(std::span<const core::JobRecord> records, std::span<const core::Outcome> outcomes) {
  store_->write([&](Tables& tables) {
    for (const core::JobRecord& record : records) {
      // Slurm reuses ids, so the record replaced may be another user's.
      tables.put_dated(tables.named.jobs, make_key(record.job), make_key(record.job, record.features.user),
                       encode(record));
    }
    for (const core::Outcome& outcome : outcomes) put_outcome(tables, outcome, core::raw(outcome.job));
  });
}

std::optional<core::JobRecord> Cache::find_job(core::JobId job) const {
  auto found = store_->read([&](const Tables& tables) {
    return tables.sound_records<core::JobRecord>(tables.named.jobs, make_key(job));
  });
  return found.empty() ? std::nullopt : std::optional(std::move(found.front()));
}

std::vector<core::JobRecord> Cache::latest_jobs(std::optional<core::UserId> user, std::size_t count) const {
  return store_->read([&](const Tables& tables) {
    std::deque<std::string_view> latest;
    tables.scan(tables.named.jobs, "", [&](std::string_view key, std::string_view value) {
      if (user && user_of_job_key(key) != *user) return;
      latest.push_back(value);
      if (latest.size() > count) latest.pop_front();
    });
    std::vector<core::JobRecord> records;
    for (const std::string_view value : latest) {
      if (auto record = decode_if_sound<core::JobRecord>(value)) records.push_back(std::move(*record));
    }
    return records;
  });
}

std::vector<core::Outcome> Cache::import_outcomes(std::span<const core::Outcome> outcomes) {
  struct Equals {
    std::uint32_t stored = 0;
    std::uint32_t seen = 0;
  };
  std::vector<core::Outcome> added;
  store_->write([&](Tables& tables) {
    added.clear();
    // The tasks of an array can be alike in every column, so equals are counted, not merged.
    std::map<std::string, Equals> groups;
    for (const core::Outcome& outcome : outcomes) {
      const auto [group, first] = groups.try_emplace(key_among_equals(outcome));
      Equals& equals = group->second;
      if (first) {
        tables.scan(tables.named.outcomes, group->first,
                    [&](std::string_view, std::string_view) { ++equals.stored; });
      }
      if (++equals.seen <= equals.stored) continue;
      put_outcome(tables, outcome, kFirstImportedPlace + equals.seen);
      added.push_back(outcome);
    }
  });
  return added;
}

void Cache::for_each_outcome(const std::function<void(const core::Outcome&)>& visit,
                             const OutcomeFilter& filter) const {
  const auto visit_record = [&](std::string_view key, std::string_view value) {
    if (filter.user && user_of_outcome_key(key) != *filter.user) return;
    for (const core::Outcome& outcome : decode_if_sound<Outcomes>(value).value_or(Outcomes{})) visit(outcome);
  };
  store_->read([&](const Tables& tables) {
    tables.scan(tables.named.outcomes, "", visit_record, make_key(filter.ended_from));
  });
}

}  // namespace skelcast::skeleton_cache
