// All that the plugins inside slurmctld learn from the daemon: one file, rewritten at every pass and
// renamed into place. When it is missing, damaged or expired, the plugins leave jobs as stock Slurm would.
//
// It is written before the changes that it lists are made. So it also tells `undo` what is Skelcast's in a
// job whose mark has been overwritten, or whose update failed halfway.
#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "core/job/mark.hpp"
#include "core/markers.hpp"

namespace skelcast::core {

inline constexpr std::size_t kMaxSnapshotBytes = std::size_t{256} << 20;

/// How long job_submit puts off a job that the daemon is to place.
inline constexpr std::chrono::seconds kDeferral{3};

/// What Skelcast has made of one job, and is about to.
struct SteeredJob {
  JobId job{};
  /// The site_factor plugin gives a waiting job this, unless it is `promoted`.
  std::int32_t site_factor = 0;
  std::int32_t earlier_factor = 0;
  /// A promotion's boost must reach Slurm in the one update that also narrows the job to the gap.
  bool promoted = false;
  std::string user_exclusions;
  Digest written_exclusions;
  Digest earlier_exclusions;

  bool operator==(const SteeredJob&) const = default;

  [[nodiscard]] bool has_only_a_factor() const {
    return *this == SteeredJob{job, site_factor, earlier_factor};
  }
};

struct Snapshot {
  Instant expires;
  Digest secret;
  /// The keys of the submissions that are worth placing, sorted.
  std::vector<Digest> worth_placing;
  /// Sorted by job.
  std::vector<SteeredJob> jobs;
  /// By the key of a submission whose runs are to be followed by their model.
  std::map<Digest, Markers> markers;
  /// The keys of the places whose new cases may be worth placing, sorted.
  std::vector<Digest> campaigns;

  bool operator==(const Snapshot&) const = default;

  [[nodiscard]] const SteeredJob* find(JobId job) const;

  /// The mark, mended so that it claims whatever of this factor and ExcNodeList is Skelcast's.
  [[nodiscard]] JobMark reclaim(JobId job, JobMark mark, std::int32_t site_factor,
                                std::string_view excluded_nodes) const;
};

[[nodiscard]] std::string encode_snapshot(const Snapshot& snapshot);

/// Throws FormatError.
[[nodiscard]] Snapshot decode_snapshot(std::string_view bytes);

}  // namespace skelcast::core
