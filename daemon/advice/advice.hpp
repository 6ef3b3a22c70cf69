// What the daemon tells users of jobs that wait, run, or have yet to be submitted.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "core/cluster_state.hpp"

namespace skelcast::daemon {

/// Four times in five it falls between `early` and `late`.
struct Moment {
  core::Instant early;
  core::Instant expected;
  core::Instant late;
};

struct QueuedJob {
  core::JobId id{};
  std::string shown_id;
  std::string name;
  core::JobRequest request;
  bool is_running = false;
  core::Seconds elapsed{0};
  std::optional<Moment> start;
  std::optional<Moment> end;
  std::optional<core::Seconds> remaining;
  /// The share of its work, where its model shows that.
  std::optional<double> done;
  /// Why there is no start or no end.
  std::string reason;
  std::vector<std::string> warnings;
};

/// A job as sbatch would submit it. Its partitions may be empty, and its limit the default.
struct Proposal {
  std::string script;
  core::JobRequest request;
  std::string name;
  std::string work_dir;
  /// See core::KeyedSubmission.
  core::Digest context;
};

struct PartitionStart {
  std::string partition;
  std::optional<Moment> start;
};

struct OtherSize {
  std::uint32_t processors = 0;
  core::RuntimeDistribution runtime;
};

struct JobEstimate {
  std::vector<core::Prediction> predictions;
  /// On the class where it would be placed, or else the slowest.
  std::optional<core::RuntimeDistribution> runtime;
  std::optional<core::Seconds> suggested_limit;
  /// In its own partitions, and then in each other one that is open to all and could hold it.
  std::vector<PartitionStart> starts;
  /// Half and twice its size, where a model has an answer.
  std::vector<OtherSize> other_sizes;
  /// Why there is no runtime, or else why there is no start.
  std::string reason;
  std::vector<std::string> warnings;
};

}  // namespace skelcast::daemon
