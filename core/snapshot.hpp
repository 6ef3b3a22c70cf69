// All that the plugins inside slurmctld learn from the daemon: one file, rewritten at every pass and
// renamed into place. When it is missing, damaged or expired, the plugins leave jobs as stock Slurm would.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "core/digest.hpp"
#include "core/ids.hpp"
#include "core/time.hpp"

namespace skelcast::core {

/// Room for about five million known submissions.
inline constexpr std::size_t kMaxSnapshotBytes = std::size_t{256} << 20;

struct ClassOffer {
  NodeClassId id{};
  /// Nodes of the class that are wholly idle and that no waiting job has a claim on.
  std::uint32_t idle_nodes = 0;
  /// Hostlist of every node outside the class: what ExcNodeList gains when a job is steered here.
  std::string other_nodes;

  bool operator==(const ClassOffer&) const = default;
};

struct ClassChoice {
  NodeClassId id{};
  /// A job whose time limit is below this would risk an overrun here.
  std::uint32_t upper_bound_seconds = 0;

  bool operator==(const ClassChoice&) const = default;
};

/// What to do at once with a submission seen before. job_submit steers it to the first choice that has
/// `nodes` idle nodes and fits its limit; with none, the job will wait and the daemon places it.
struct KnownWork {
  UserId user{};
  Digest submit_key;
  std::int32_t site_factor = 0;
  std::uint32_t nodes = 0;
  /// Fastest first. Each has enough nodes that meet the submission's own constraints, so narrowing to it
  /// can never get the job rejected.
  std::vector<ClassChoice> choices;

  bool operator==(const KnownWork&) const = default;
};

/// The site_factor plugin gives a pending job this factor, and a job that is not listed none. It skips
/// jobs whose mark is a probe's, a survey's or promoted, and jobs whose factor was set by hand.
struct JobFactor {
  JobId job{};
  std::int32_t site_factor = 0;

  bool operator==(const JobFactor&) const = default;
};

struct Snapshot {
  Instant expires;
  std::vector<ClassOffer> classes;
  std::vector<KnownWork> known;
  std::vector<JobFactor> factors;

  bool operator==(const Snapshot&) const = default;
};

/// The entries may come in any order.
[[nodiscard]] std::string encode_snapshot(Snapshot snapshot);

/// Gives `known` sorted by key and `factors` by job. Throws FormatError.
[[nodiscard]] Snapshot decode_snapshot(std::string_view bytes);

}  // namespace skelcast::core
