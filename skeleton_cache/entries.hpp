// What the cache holds about skeletons, beside core's job records and outcomes.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "core/job/outcome.hpp"
#include "core/node_class.hpp"
#include "core/skeleton_summary.hpp"

namespace skelcast::skeleton_cache {

struct SkeletonEntry {
  /// skeleton_id(owner, summary.identity).
  core::Digest id;
  core::UserId owner{};
  core::SkeletonSummary summary;
  /// Where the reference replay must run. Empty for a skeleton that was added by hand.
  std::optional<core::NodeClassId> traced_on;
  core::Instant created;
  core::Instant last_used;
  /// The cache fills in both.
  std::uint64_t bytes = 0;
  core::Digest checksum;
  /// An administrator has let other users see it.
  bool shared = false;
  /// In place of `traced_on`, when the traced job spanned these classes.
  std::vector<core::NodeClassId> traced_across;
  /// Of the class, or the classes together, when the trace was taken. Empty when that was not noted.
  std::optional<std::uint32_t> traced_generation;

  bool operator==(const SkeletonEntry&) const = default;
};

/// A user chooses the identity and digests can be forged, so the id holds the owner in plain: two users'
/// skeletons can never share one.
[[nodiscard]] inline core::Digest skeleton_id(core::UserId owner, const core::Digest& identity) {
  const core::Digest mixed = identity.with(core::raw(owner));
  return {.high = mixed.high, .low = std::uint64_t{core::raw(owner)} << 32 | (mixed.low & UINT32_MAX)};
}

[[nodiscard]] inline core::UserId owner_of(const core::Digest& skeleton) {
  return core::UserId{static_cast<std::uint32_t>(skeleton.low >> 32)};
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
  /// The class lacks instructions that the program may need.
  bool may_not_run = false;

  bool operator==(const ClassResult&) const = default;

  /// A result for an earlier generation of the class no longer counts.
  [[nodiscard]] bool is_for(const core::NodeClass& on, core::Source by, std::uint32_t at_ranks) const {
    return node_class == on.id && class_generation == on.generation && source == by && ranks == at_ranks;
  }
};

/// A job's elapsed time outside its launches.
struct TimeOutside {
  /// Empty when the job ran on several classes, or on none that is known.
  std::optional<core::NodeClassId> node_class;
  core::Seconds time{0};

  bool operator==(const TimeOutside&) const = default;
};

/// Which skeletons a finished job left, so that the next job with the same work finds them.
struct WorkLink {
  core::JobFeatures features;
  /// One for each MPI launch, in order, and last any for the time outside. A skeleton may have been removed
  /// since.
  std::vector<core::Digest> skeletons;
  /// For each class that it has run on, the latest first. Empty for a skeleton that was added by hand.
  std::vector<TimeOutside> outside;

  bool operator==(const WorkLink&) const = default;
};

}  // namespace skelcast::skeleton_cache
