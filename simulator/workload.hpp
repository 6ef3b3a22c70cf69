// The jobs of a log, made ready to replay on a machine of a given size.
#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "core/priority_weights.hpp"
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
  bool is_allowed = true;
};

struct Resources {
  std::uint32_t processors = 0;
  std::uint32_t gpus = 0;

  [[nodiscard]] bool holds(Resources other) const {
    return other.processors <= processors && other.gpus <= gpus;
  }
  Resources operator+(Resources other) const { return {processors + other.processors, gpus + other.gpus}; }
  Resources operator-(Resources other) const { return {processors - other.processors, gpus - other.gpus}; }
};

/// Partitions that share their nodes with each other, and with no others.
struct PartitionGroup {
  std::vector<std::string> names;
  std::uint32_t processors = 0;
};

/// What is not given is as the log states it, or else inferred from what its jobs held.
struct MachineSize {
  std::optional<std::uint32_t> processors;
  std::optional<std::uint32_t> gpus;
  /// Whether partitions have nodes of their own. One that is in no group is then a group by itself.
  bool separate_partitions = false;
  std::vector<PartitionGroup> groups;
};

struct Workload {
  /// By the time when they became eligible, which stands in `submitted`.
  /// Each has a time limit, and ran for at least a second and at most that limit.
  std::vector<LoggedJob> jobs;
  /// In each class.
  std::uint32_t processors = 0;
  std::uint32_t gpus = 0;
  /// The parts of the machine, and the one of each partition. Empty when all jobs share all of it.
  std::vector<Resources> parts;
  std::map<core::Digest, ClassIndex> part_of;
  /// Empty for order of arrival.
  std::optional<core::PriorityWeights> priority;
  /// Jobs of the log that took no time or are wider than the machine, and SWF jobs without a limit.
  std::size_t dropped = 0;
  /// Those of `dropped` that are wider than the machine.
  std::size_t too_wide = 0;
  /// The most in use at once, where the machine's size had to be inferred. Otherwise zero.
  std::uint32_t peak_processors = 0;
  /// Jobs that were given their partition's longest time as a limit.
  std::size_t limits_assumed = 0;

  std::uint32_t classes = 1;
  /// Empty when each has `processors`.
  std::vector<Resources> class_sizes;
  /// For each job, one entry for each class. Empty unless the classes are modelled.
  std::vector<ModelledRun> modelled;
  /// By job. Empty for a log, which holds no scripts.
  std::vector<core::WorkId> work;

  /// A pool is a modelled class or a part, and a workload has only one of the two kinds.
  [[nodiscard]] std::vector<Resources> pools() const {
    if (!class_sizes.empty()) return class_sizes;
    return parts.empty() ? std::vector(classes, Resources{processors, gpus}) : parts;
  }

  /// Empty for a job that may use any pool.
  [[nodiscard]] std::optional<ClassIndex> home_of(JobIndex job) const {
    return parts.empty() ? std::nullopt : std::optional{part_of.at(jobs[job].partition)};
  }

  [[nodiscard]] bool allows(JobIndex job, ClassIndex node_class) const {
    return modelled.empty() || modelled_run(job, node_class).is_allowed;
  }

  [[nodiscard]] Resources needs_of(JobIndex job) const { return {jobs[job].processors, jobs[job].gpus}; }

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

/// A Slurm job with no limit of its own gets the longest limit or runtime in its partition.
/// Throws when no job is left.
[[nodiscard]] Workload prepare_workload(const JobLog& log, const MachineSize& size = {});

/// Moves a tenth of the submit times by up to a minute. Schedules are chaotic, so a fair comparison of two
/// policies takes the mean over several seeds. Shake before modelling classes.
[[nodiscard]] Workload shaken(Workload workload, std::uint64_t seed);

/// The same jobs are drawn whatever the policy. Draw before shaking, and they are whatever the seed.
[[nodiscard]] Workload with_opted_out(Workload workload, double share);

}  // namespace skelcast::simulator
