#include "core/snapshot.hpp"

#include <algorithm>
#include <memory>

#include "core/snapshot_generated.h"
#include "core/stored_format.hpp"

namespace skelcast::core {
namespace {

using snapshot_file::Hash;

constexpr StoredFormat kSnapshotFormat{
    .noun = "snapshot", .identifier = "SKSN", .version = 2, .max_bytes = kMaxSnapshotBytes};

// It is rewritten at every pass.
constexpr int kSnapshotCompression = -5;

std::unique_ptr<Hash> hash_of(const Digest& digest) {
  return digest.known() ? std::make_unique<Hash>(digest.high, digest.low) : nullptr;
}

Digest digest_in(const Hash* hash) { return hash != nullptr ? Digest{hash->high(), hash->low()} : Digest{}; }

}  // namespace

const SteeredJob* Snapshot::find(JobId job) const {
  const auto entry = std::ranges::lower_bound(jobs, job, {}, &SteeredJob::job);
  return entry != jobs.end() && entry->job == job ? &*entry : nullptr;
}

JobMark Snapshot::reclaim(JobId job, JobMark mark, std::int32_t site_factor,
                          std::string_view excluded_nodes) const {
  const SteeredJob* entry = find(job);
  if (entry == nullptr) return mark;
  if (site_factor == entry->site_factor || site_factor == entry->earlier_factor)
    mark.site_factor = site_factor;
  const Digest list = digest_of(excluded_nodes);
  if (list == entry->written_exclusions || list == entry->earlier_exclusions) {
    if (!mark.wrote(excluded_nodes)) mark.placed_on = NodeClassId{};
    mark.user_exclusions = entry->user_exclusions;
    mark.written_exclusions = list;
  }
  return mark;
}

std::string encode_snapshot(const Snapshot& snapshot) {
  snapshot_file::RootT root;
  root.expires = snapshot.expires.time_since_epoch().count();
  root.secret = hash_of(snapshot.secret);
  for (const Digest& key : snapshot.worth_placing) root.worth_placing.emplace_back(key.high, key.low);
  for (const Digest& key : snapshot.campaigns) root.campaigns.emplace_back(key.high, key.low);
  for (const SteeredJob& job : snapshot.jobs) {
    if (job.has_only_a_factor()) {
      root.plain_jobs.emplace_back(raw(job.job), job.site_factor, job.earlier_factor);
      continue;
    }
    snapshot_file::JobT& stored = *root.jobs.emplace_back(std::make_unique<snapshot_file::JobT>());
    stored.job = raw(job.job);
    stored.site_factor = job.site_factor;
    stored.earlier_factor = job.earlier_factor;
    stored.promoted = job.promoted;
    stored.user_exclusions = job.user_exclusions;
    stored.written_exclusions = hash_of(job.written_exclusions);
    stored.earlier_exclusions = hash_of(job.earlier_exclusions);
  }
  for (const auto& [key, markers] : snapshot.markers) {
    snapshot_file::FollowedT& stored =
        *root.followed.emplace_back(std::make_unique<snapshot_file::FollowedT>());
    stored.key = hash_of(key);
    stored.markers = markers;
  }
  return pack(std::move(root), kSnapshotFormat, kSnapshotCompression);
}

Snapshot decode_snapshot(std::string_view bytes) {
  const auto root = unpack<snapshot_file::RootT>(bytes, kSnapshotFormat);
  if (root.version == 1) return {};
  Snapshot snapshot{Instant{std::chrono::seconds{root.expires}}, digest_in(root.secret.get())};
  for (const Hash& key : root.worth_placing) snapshot.worth_placing.push_back(digest_in(&key));
  for (const Hash& key : root.campaigns) snapshot.campaigns.push_back(digest_in(&key));
  snapshot.jobs.reserve(root.plain_jobs.size() + root.jobs.size());
  for (const snapshot_file::Factor& job : root.plain_jobs)
    snapshot.jobs.push_back({JobId{job.job()}, job.site_factor(), job.earlier_factor()});
  for (const auto& job : root.jobs) {
    snapshot.jobs.push_back({JobId{job->job}, job->site_factor, job->earlier_factor, job->promoted,
                             job->user_exclusions, digest_in(job->written_exclusions.get()),
                             digest_in(job->earlier_exclusions.get())});
  }
  std::ranges::inplace_merge(snapshot.jobs, snapshot.jobs.begin() + std::ssize(root.plain_jobs), {},
                             &SteeredJob::job);
  for (const auto& each : root.followed) snapshot.markers[digest_in(each->key.get())] = each->markers;
  return snapshot;
}

}  // namespace skelcast::core
