// Decides what becomes of one waiting job, from the daemon's snapshot and the job's mark. Pure.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "core/snapshot.hpp"

namespace skelcast::plugin {

struct QueuedJob {
  core::JobId id{};
  std::int32_t site_factor = 0;
  std::string_view excluded_nodes;
  std::string_view admin_comment;
};

/// These change together, so that the mark always tells the truth.
struct JobChange {
  std::int32_t site_factor = 0;
  std::optional<std::string> excluded_nodes;
  std::string admin_comment;
};

enum class Standing : std::uint8_t {
  live,
  /// The job excludes a node that is gone, and Slurm would refuse its every update.
  names_a_lost_node,
  /// The daemon has stopped, or may change nothing. Every bonus lapses, and nobody checks inputs any more.
  lapsed,
};

[[nodiscard]] std::optional<JobChange> change_for(const QueuedJob& job, const core::Snapshot& snapshot,
                                                  Standing standing);

/// The jobs that the two snapshots do not list alike, and those that are still to lose their factors.
[[nodiscard]] std::vector<core::JobId> jobs_changed_between(const core::Snapshot& earlier,
                                                            const core::Snapshot& later);

}  // namespace skelcast::plugin
