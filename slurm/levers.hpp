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
  std::optional<core::Promotion> promotion;
  std::optional<core::NodeClassId> placed_on;
  /// With a class: the whole of the new ExcNodeList, the user's own included.
  std::string excluded_nodes;
  /// How often the job will have been narrowed.
  std::uint32_t moves = 0;
};

/// The update that gives a job these levers, as far as it may have them. Nothing when it has them.
[[nodiscard]] std::optional<JobChange> change_for(const core::SlurmJob& job, const Levers& wanted);

/// The job's record as it is after an update.
void apply(const JobChange& change, core::SlurmJob& job);

}  // namespace skelcast::slurm
