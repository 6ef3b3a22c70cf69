#include "core/snapshot.hpp"

#include <algorithm>
#include <memory>
#include <span>
#include <tuple>

#include "core/snapshot_generated.h"
#include "core/stored_format.hpp"

namespace skelcast::core {
namespace {

constexpr StoredFormat kSnapshotFormat{
    .noun = "snapshot", .identifier = "SKSN", .version = 1, .max_bytes = kMaxSnapshotBytes};

// It is rewritten at every pass, and is mostly digests, which do not compress.
constexpr int kSnapshotCompression = -5;

bool key_comes_first(const KnownWork& left, const KnownWork& right) {
  return std::tie(left.submit_key, left.user) < std::tie(right.submit_key, right.user);
}

void sort_entries(Snapshot& snapshot) {
  if (!std::ranges::is_sorted(snapshot.known, key_comes_first)) {
    std::ranges::sort(snapshot.known, key_comes_first);
  }
  std::ranges::sort(snapshot.factors, {}, &JobFactor::job);
}

std::vector<KnownWork> read_known_work(const snapshot_file::RootT& root) {
  std::vector<KnownWork> known;
  known.reserve(root.known.size());
  std::span<const snapshot_file::Choice> unread{root.choices};
  for (const snapshot_file::Work& stored : root.known) {
    if (stored.choice_count() > unread.size()) refuse_damaged(kSnapshotFormat, "it has too few choices");
    KnownWork work{.user = UserId{stored.user()},
                   .submit_key = {stored.key_high(), stored.key_low()},
                   .site_factor = stored.site_factor(),
                   .nodes = stored.nodes()};
    work.choices.reserve(stored.choice_count());
    for (const snapshot_file::Choice& choice : unread.first(stored.choice_count())) {
      work.choices.push_back({NodeClassId{choice.id()}, choice.upper_bound_seconds()});
    }
    unread = unread.subspan(stored.choice_count());
    known.push_back(std::move(work));
  }
  return known;
}

}  // namespace

std::string encode_snapshot(Snapshot snapshot) {
  sort_entries(snapshot);
  snapshot_file::RootT root;
  root.expires = snapshot.expires.time_since_epoch().count();
  for (ClassOffer& offer : snapshot.classes) {
    auto& stored = *root.classes.emplace_back(std::make_unique<snapshot_file::OfferT>());
    stored.id = raw(offer.id);
    stored.idle_nodes = offer.idle_nodes;
    stored.other_nodes = std::move(offer.other_nodes);
  }
  for (const KnownWork& work : snapshot.known) {
    root.known.emplace_back(work.submit_key.high, work.submit_key.low, raw(work.user), work.site_factor,
                            work.nodes, static_cast<std::uint32_t>(work.choices.size()));
    for (const ClassChoice& choice : work.choices) {
      root.choices.emplace_back(raw(choice.id), choice.upper_bound_seconds);
    }
  }
  for (const JobFactor& factor : snapshot.factors) {
    root.factors.emplace_back(raw(factor.job), factor.site_factor);
  }
  return pack(std::move(root), kSnapshotFormat, kSnapshotCompression);
}

Snapshot decode_snapshot(std::string_view bytes) {
  const auto root = unpack<snapshot_file::RootT>(bytes, kSnapshotFormat);
  Snapshot snapshot{.expires = Instant{std::chrono::seconds{root.expires}}, .known = read_known_work(root)};
  for (const auto& offer : root.classes) {
    snapshot.classes.push_back({NodeClassId{offer->id}, offer->idle_nodes, offer->other_nodes});
  }
  for (const snapshot_file::Factor& factor : root.factors) {
    snapshot.factors.push_back({JobId{factor.job()}, factor.site_factor()});
  }
  sort_entries(snapshot);
  return snapshot;
}

}  // namespace skelcast::core
