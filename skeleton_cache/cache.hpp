// Everything that the daemon remembers, in one LMDB environment on local disk. Only the daemon opens it.
// Each call is one transaction, durable once it returns, and any thread may call. Failures throw, and leave
// the cache as it was. A single damaged record reads as absent.
#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "core/job/record.hpp"
#include "skeleton_cache/entries.hpp"

namespace skelcast::skeleton_cache {

struct Limits {
  /// Room for records. The file may reach twice this, since LMDB reuses a page only after later commits.
  std::uint64_t map_bytes = 0;
  std::uint64_t user_quota_bytes = 0;
  /// Counts from a skeleton's last use, and from when history was stored.
  core::Seconds retention{0};

  bool operator==(const Limits&) const = default;
};

struct Usage {
  Limits limits;
  std::uint64_t bytes = 0;
  std::uint64_t skeletons = 0;
  std::uint64_t results = 0;
  std::uint64_t jobs = 0;
  std::uint64_t outcomes = 0;
  /// Records removed for lack of room since the cache was opened.
  std::uint64_t evicted = 0;
};

struct Verification {
  std::uint64_t records = 0;
  std::vector<std::string> problems;
};

struct OutcomeFilter {
  std::optional<core::UserId> user;
  core::Instant ended_from;
};

class Store;

class Cache {
 public:
  /// Makes the directory if need be. A damaged cache is moved aside, and set_aside() names the place.
  /// Forks, so construct it before starting threads.
  Cache(const std::filesystem::path& directory, const Limits& limits);
  Cache(const Cache&) = delete;
  Cache& operator=(const Cache&) = delete;
  ~Cache();

  [[nodiscard]] std::optional<std::filesystem::path> set_aside() const;
  void set_limits(const Limits& limits);

  /// Replaces a skeleton of the same id and drops its results. Evicts the least recently used to fit.
  void put_skeleton(const SkeletonEntry& entry, std::string_view bytes);
  [[nodiscard]] std::optional<SkeletonEntry> find_skeleton(const core::Digest& id) const;
  [[nodiscard]] std::optional<std::string> skeleton_bytes(const core::Digest& id) const;
  [[nodiscard]] std::vector<SkeletonEntry> skeletons() const;
  /// The user's own, and those that are shared.
  [[nodiscard]] std::vector<SkeletonEntry> skeletons_visible_to(core::UserId user) const;
  void mark_used(const core::Digest& id, core::Instant when);
  void set_shared(const core::Digest& id, bool shared);
  bool remove_skeleton(const core::Digest& id);

  /// One result is kept for each skeleton, class, source and rank count. That of a removed skeleton is not.
  void put_result(const ClassResult& result);
  [[nodiscard]] std::vector<ClassResult> results(const core::Digest& skeleton) const;

  /// One link is kept for each user, case, size and inputs.
  void put_link(const WorkLink& link);
  /// Of one case, or of all.
  [[nodiscard]] std::vector<WorkLink> links(core::UserId user, std::optional<core::Digest> work = {}) const;

  /// Stores records and adds outcomes together, so that a crash cannot learn from a job twice.
  void put_jobs(std::span<const core::JobRecord> records, std::span<const core::Outcome> outcomes = {});
  [[nodiscard]] std::optional<core::JobRecord> find_job(core::JobId job) const;
  /// The `count` records with the highest job ids, of one user or of all.
  [[nodiscard]] std::vector<core::JobRecord> latest_jobs(std::optional<core::UserId> user,
                                                         std::size_t count) const;

  /// Adds the outcomes of a log, and returns those that were new. A job is known by its user and its times of
  /// submission and end, so jobs that end in the same second must come in the same call.
  std::vector<core::Outcome> import_outcomes(std::span<const core::Outcome> outcomes);
  /// In order of their end.
  void for_each_outcome(const std::function<void(const core::Outcome&)>& visit,
                        const OutcomeFilter& filter = {}) const;

  /// Small state that other parts encode for themselves, such as the survey's.
  void put_state(std::string_view name, std::string_view bytes);
  [[nodiscard]] std::optional<std::string> find_state(std::string_view name) const;

  /// Removes what is past its retention or over the limits. Returns the number of records removed.
  /// One call expires at most a day's worth more than the last, whatever the clock and the retention say.
  std::size_t collect_garbage(core::Instant now);

  /// Removes a user's skeletons, results, links, jobs and outcomes. Returns the number of records removed.
  std::size_t forget(core::UserId user);

  [[nodiscard]] Usage usage() const;
  [[nodiscard]] Verification verify() const;
  /// Like verify(), and removes what it finds damaged.
  Verification repair();

 private:
  std::unique_ptr<Store> store_;
};

}  // namespace skelcast::skeleton_cache
