// Everything that the daemon remembers, in one LMDB environment on local disk. Only the daemon opens it.
// Each call is one transaction, durable once it returns, and any thread may call. Failures throw.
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

#include "core/job_record.hpp"
#include "core/skeleton_summary.hpp"

namespace skelcast::skeleton_cache {

struct Limits {
  std::uint64_t map_bytes = 0;
  std::uint64_t user_quota_bytes = 0;
  core::Seconds retention{0};
};

struct SkeletonEntry {
  /// skeleton_id(owner, summary.identity), so that one user's skeleton can never replace another's.
  core::Digest id;
  core::UserId owner{};
  core::SkeletonSummary summary;
  /// Where the reference replay must run. Empty for a skeleton that was added by hand.
  std::optional<core::NodeClassId> traced_on;
  core::Instant created;
  core::Instant last_used;
  std::uint64_t bytes = 0;
  /// An administrator has let other users see it.
  bool shared = false;
};

[[nodiscard]] inline core::Digest skeleton_id(core::UserId owner, const core::Digest& identity) {
  return identity.with(core::raw(owner));
}

/// What a skeleton's launch takes on one class, by replay or by the task graph.
struct ClassResult {
  core::Digest skeleton;
  core::NodeClassId node_class{};
  std::uint32_t class_generation = 0;
  core::Source source = core::Source::probe;
  std::uint32_t ranks = 0;
  core::Instant taken;
  /// Empty when there is no answer, and `failure` says why.
  std::optional<core::RuntimeDistribution> runtime;
  std::string failure;
  /// Node time spent on it.
  core::Seconds cost{0};
};

/// Which skeletons a finished job left, so that the next job with the same work finds them.
struct WorkLink {
  core::JobFeatures features;
  /// One for each MPI launch, in order. A skeleton may have been removed since.
  std::vector<core::Digest> skeletons;
  /// The job's elapsed time outside those launches.
  core::Seconds around{0};
};

class Cache {
 public:
  /// Makes the directory if need be. A damaged cache is renamed aside, and set_aside() names it.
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
  void mark_used(const core::Digest& id, core::Instant when);

  /// One result is kept for each skeleton, class, source and rank count.
  void put_result(const ClassResult& result);
  [[nodiscard]] std::vector<ClassResult> results(const core::Digest& skeleton) const;

  /// One link is kept for each user, work and processor count.
  void put_link(const WorkLink& link);
  [[nodiscard]] std::vector<WorkLink> links(core::UserId user, const core::Digest& work) const;

  /// Stores records and adds outcomes together, so that a crash cannot learn from a job twice.
  void put_jobs(std::span<const core::JobRecord> records, std::span<const core::Outcome> outcomes = {});
  [[nodiscard]] std::optional<core::JobRecord> find_job(core::JobId job) const;
  /// In order of their end.
  void for_each_outcome(const std::function<void(const core::Outcome&)>& visit) const;

  /// Small state that other parts encode for themselves, such as the survey's.
  void put_state(std::string_view name, std::string_view bytes);
  [[nodiscard]] std::optional<std::string> find_state(std::string_view name) const;

  /// Removes what is past its retention. Returns the number of records removed.
  std::size_t collect_garbage(core::Instant now);

 private:
  class Store;
  std::unique_ptr<Store> store_;
};

}  // namespace skelcast::skeleton_cache
