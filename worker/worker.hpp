// Everything that the daemon does with a user's script, files, traces and skeletons, and all that it does in
// the spool. Each call runs skelcast-worker as the user named, under limits of memory and time, and blocks
// until it ends. Only the reply is read, and its sizes and numbers are checked. Failures throw with the
// cause.
#pragma once

#include <filesystem>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "core/prediction.hpp"
#include "core/rates.hpp"
#include "core/skeleton_summary.hpp"
#include "estimator/progress.hpp"
#include "recognition/fingerprint.hpp"

namespace skelcast::worker {

/// In the directory of a probe or a survey.
inline constexpr const char* kStagedSkeleton = "skeleton";
inline constexpr const char* kResultFile = "result";

struct Recognised {
  /// Without its steps and launch lines.
  recognition::Recognition script;
  /// Of each launch, as in SkeletonSummary. Empty unless the script tells all of them.
  std::vector<core::Digest> commands;
};

struct InputCheck {
  /// Without its files and measures.
  recognition::Fingerprint fingerprint;
  /// The first of those files as a trace would name them, in rising order.
  std::vector<std::uint64_t> as_traced;
  /// The values of its measures.
  std::vector<double> measures;
};

struct ScriptQuery {
  std::string script;
  recognition::JobContext context;
};

struct InputQuery {
  recognition::InputPaths inputs;
  std::vector<recognition::RunSpan> runs;
  recognition::KnownFiles known;
};

struct EncodedSkeleton {
  core::SkeletonSummary summary;
  /// Empty for a launch that was only monitored. Its summary then has the program, the ranks and the times.
  std::string bytes;
};

/// The launches of one run of a job. A requeued job's earlier runs left theirs in the same place.
struct TracedRun {
  core::UserId owner{};
  std::filesystem::path directory;
  core::Instant requeued;
  /// Less computing than this outside MPI gets no skeleton.
  core::Seconds least_work{0};
};

struct Built {
  /// In the order of their launches, and last any for the time outside them.
  std::vector<EncodedSkeleton> skeletons;
  /// Why a launch gave none.
  std::vector<std::string> refusals;
  /// See trace::Watch.
  bool input_was_edited = false;
  /// A watch or a trace of it reached the spool.
  bool was_seen = false;
  core::SeenFiles files{};
  /// Those that it launched, or else the busiest. None where that is an interpreter, a shell or a utility.
  std::vector<std::string> programs{};
};

struct Replayed {
  core::OrAbstention<core::RuntimeDistribution> runtime;
  /// Set when this was the reference replay, which the skeleton now carries.
  std::optional<EncodedSkeleton> with_reference;
  /// The class lacks instructions that the program may need.
  bool may_not_run = false;
};

struct ModelTarget {
  core::NodeRates rates;
  std::uint32_t ranks = 0;
  /// Zero for as many ranks a node as were traced.
  std::uint32_t nodes = 0;
  /// See estimator::GraphTarget.
  std::vector<double> speeds{};
};

/// Where a running job stands.
struct Bearing {
  /// Counted from zero. One more than the job should have is past its model.
  std::size_t launch = 0;
  /// When that was so, and how long the job had by then spent in its launches.
  core::Instant seen;
  core::Seconds in_launches{0};
  estimator::Progress progress;
};

class Worker {
 public:
  Worker() = default;
  Worker(const Worker&) = delete;
  Worker& operator=(const Worker&) = delete;
  virtual ~Worker() = default;

  /// One process answers all of the queries, since starting it costs more than a usual one does.
  virtual std::vector<Recognised> recognise(core::UserId owner, const std::vector<ScriptQuery>& queries) = 0;
  virtual std::vector<InputCheck> check_inputs(core::UserId owner,
                                               const std::vector<InputQuery>& queries) = 0;

  virtual Built build(const TracedRun& run) = 0;
  /// `skeletons` are those of its MPI launches, or the one of a job without any.
  virtual std::optional<Bearing> locate(const TracedRun& run, const std::vector<std::string>& skeletons,
                                        estimator::Slowdown expected) = 0;

  virtual core::SkeletonSummary inspect(core::UserId owner, const std::string& skeleton) = 0;
  virtual Replayed judge(core::UserId owner, const std::string& skeleton, const std::string& result) = 0;
  /// Evaluates the task graph or the Petri net, with one answer for each target.
  virtual std::vector<core::OrAbstention<core::RuntimeDistribution>> model(
      core::UserId owner, const std::string& skeleton, const core::NodeRates& traced_on,
      const std::vector<ModelTarget>& targets) = 0;

  /// Makes a private directory for a probe or a survey, with the skeleton in it.
  virtual void stage(core::UserId user, const std::filesystem::path& directory,
                     const std::string& skeleton) = 0;
  /// What such a job left. Throws with its last words when it left nothing.
  virtual std::string fetch_result(core::UserId user, const std::filesystem::path& directory) = 0;
  virtual void remove(core::UserId user, const std::filesystem::path& directory) = 0;
  /// Makes the spool, which only `keeper` may list. Removes old directories but for those of `live` jobs.
  virtual void keep_spool(core::UserId keeper, const std::filesystem::path& spool,
                          const std::set<core::JobId>& live) = 0;
};

[[nodiscard]] std::unique_ptr<Worker> installed_worker();

}  // namespace skelcast::worker
