// Gathers what is known of a job, from probes, models and history, and asks the estimator for one answer
// on each class.
#pragma once

#include <optional>
#include <unordered_map>
#include <vector>

#include "daemon/context.hpp"
#include "daemon/jobs/probed_cases.hpp"
#include "daemon/jobs/tracked_job.hpp"
#include "scheduling/node_map.hpp"

namespace skelcast::daemon {

/// One MPI launch of a job, or all that it does outside them, and the skeleton that stands for it.
struct Launch {
  skeleton_cache::SkeletonEntry skeleton;
  /// Differs from the skeleton's when the job has other resources than the one that was traced.
  std::uint32_t ranks = 0;
};

struct JobSkeletons {
  /// Empty when no skeleton stands for the job.
  std::vector<Launch> launches;
  std::vector<skeleton_cache::TimeOutside> outside;
};

class Predictor {
 public:
  explicit Predictor(Context& context) : context_(context), probed_cases_(context.cache) {}

  void observe(const core::Outcome& outcome);
  void forget(core::UserId user);

  /// Call when a skeleton, a link or a result has changed. Name no user for a skeleton that is shared.
  void evidence_changed(std::optional<core::UserId> user);

  /// Brings the job's predictions up to date. Returns whether they had to be worked out again.
  bool refresh(TrackedJob& job, const scheduling::NodeMap& nodes);

  /// Whether a run of its owner's has completed with the same program.
  [[nodiscard]] bool has_seen_program(const core::JobFeatures& job) const;

  /// Equal jobs share their forecast within a pass.
  void end_pass() { shared_.clear(); }

  /// Those that an earlier run of the same work left, or else imported or shared ones of the same commands.
  [[nodiscard]] JobSkeletons skeletons_of(const TrackedJob& job) const;

  /// False for a skeleton that has never been probed, where its program's cases agree and it looks like them.
  [[nodiscard]] bool needs_probes(const TrackedJob& job, const JobSkeletons& skeletons,
                                  const scheduling::NodeMap& nodes) const;

  /// What a launch takes on a class by one source, if a result for the class as it is now exists.
  [[nodiscard]] std::optional<core::RuntimeDistribution> launch_time(const Launch& launch,
                                                                     const core::NodeClass& node_class,
                                                                     core::Source source) const;

 private:
  [[nodiscard]] JobSkeletons linked_skeletons(const TrackedJob& job) const;
  /// Neither a run nor a probe has shown that it has the instructions. Such a class gets no prediction, so no
  /// job is ever narrowed to it.
  [[nodiscard]] bool may_not_run(const JobSkeletons& skeletons, const core::NodeClass& node_class,
                                 const std::optional<estimator::ClassRatios>& ratios) const;
  [[nodiscard]] std::optional<estimator::ClassRatios> ratios_of(const TrackedJob& job,
                                                                const scheduling::NodeMap& nodes) const;
  [[nodiscard]] core::Digest state_of_evidence(const TrackedJob& job, const scheduling::NodeMap& nodes) const;
  [[nodiscard]] estimator::Forecast forecast(const TrackedJob& job, const scheduling::NodeMap& nodes) const;
  [[nodiscard]] std::vector<core::Prediction> evidence_on(const JobSkeletons& skeletons,
                                                          const core::NodeClass& node_class,
                                                          const scheduling::NodeMap& nodes) const;

  Context& context_;
  estimator::Estimator estimator_;
  ProbedCases probed_cases_;
  std::uint64_t shared_revision_ = 0;
  mutable std::unordered_map<core::UserId, std::uint64_t> revisions_;
  /// By command: the skeletons that no job of their owner's left, and those that are shared.
  mutable std::optional<std::unordered_multimap<core::Digest, core::Digest>> by_command_;
  std::unordered_map<core::Digest, estimator::Forecast> shared_;
};

/// A launch lasted just as long as its inputs mention. It would on any class, and do less work on a slower
/// one.
[[nodiscard]] bool was_ended_by_clock(const TrackedJob& job, const JobSkeletons& skeletons);

}  // namespace skelcast::daemon
