// The jobs of a log, made ready to replay on a machine of a given size.
#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <vector>

#include "simulator/log/job_log.hpp"

namespace skelcast::simulator {

using Duration = std::chrono::seconds;
using JobIndex = std::uint32_t;
using ClassIndex = std::uint32_t;

/// How one job fares on one modelled node class.
struct ModelledRun {
  Duration elapsed{0};
  /// What a probe there would predict. Empty for a job without a skeleton.
  std::optional<core::RuntimeDistribution> probe;
};

struct Workload {
  /// By submit time. Each has a time limit, and ran for at least a second and at most that limit.
  std::vector<LoggedJob> jobs;
  /// In each class.
  std::uint32_t processors = 0;
  /// Jobs of the log that took no time or are wider than the machine, and SWF jobs without a limit.
  std::size_t dropped = 0;
  /// Jobs that were given their partition's longest time as a limit.
  std::size_t limits_assumed = 0;

  std::uint32_t classes = 1;
  /// For each job, one entry for each class. Empty unless the classes are modelled.
  std::vector<ModelledRun> modelled;
  /// By job. Empty for a log, which holds no scripts.
  std::vector<core::WorkId> work;

  [[nodiscard]] core::JobFeatures features(JobIndex job) const {
    core::JobFeatures known = features_of(jobs[job], core::UserId{jobs[job].user});
    if (!work.empty()) known.work = work[job];
    return known;
  }

  [[nodiscard]] Duration elapsed_on(JobIndex job, ClassIndex node_class) const {
    return modelled.empty() ? jobs[job].elapsed : modelled_run(job, node_class).elapsed;
  }

  [[nodiscard]] const ModelledRun& modelled_run(JobIndex job, ClassIndex node_class) const {
    return modelled[std::size_t{job} * classes + node_class];
  }
};

/// Without `processors`, the machine is as the log states it, or else as large as its busiest moment.
/// A Slurm job with no limit of its own gets the longest limit or runtime in its partition.
/// Throws when no job is left.
[[nodiscard]] Workload prepare_workload(const JobLog& log, std::optional<std::uint32_t> processors = {});

/// Moves a tenth of the submit times by up to a minute. Schedules are chaotic, so a fair comparison of two
/// policies takes the mean over several seeds. Shake before modelling classes.
[[nodiscard]] Workload shaken(Workload workload, std::uint64_t seed);

/// The same jobs are drawn whatever the policy. Draw before shaking, and they are whatever the seed.
[[nodiscard]] Workload with_opted_out(Workload workload, double share);

}  // namespace skelcast::simulator
