// The only fields of a job that Skelcast changes, and the rules that keep people's own changes safe.
// Pure, and without memory: the job's mark says what Skelcast last wrote.
#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "slurm/client.hpp"

namespace skelcast::slurm {

/// The defaults leave a job as stock Slurm would.
struct Levers {
  std::int32_t site_factor = 0;
  bool promoted = false;
  std::optional<core::NodeClassId> placed_on;
  /// Hostlist of the nodes to exclude, beside the user's own.
  std::string other_nodes;
};

/// The job's ExcNodeList without Skelcast's part.
[[nodiscard]] const std::string& users_exclusions(const core::SlurmJob& job);

/// The job is narrowed, and its ExcNodeList is still the one that Skelcast wrote.
[[nodiscard]] bool narrowed(const core::SlurmJob& job);

/// False for good once the user has replaced a list that Skelcast wrote.
[[nodiscard]] bool may_narrow(const core::SlurmJob& job);

[[nodiscard]] bool factor_set_by_hand(const core::SlurmJob& job);

/// The update that gives a marked job these levers, as far as it may have them. Nothing when it has them.
[[nodiscard]] std::optional<JobChange> change_for(const core::SlurmJob& job, const Levers& wanted);

/// The job's record as it is after an update.
void apply(const JobChange& change, core::SlurmJob& job);

}  // namespace skelcast::slurm
