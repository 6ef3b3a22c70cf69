// Gathers what is known of a job, from probes, models and history, and asks the estimator for one answer
// on each class.
#pragma once

#include <optional>
#include <unordered_map>
#include <vector>

#include "daemon/context.hpp"
#include "daemon/jobs/tracked_job.hpp"
#include "daemon/node_map.hpp"
#include "estimator/estimator.hpp"
#include "scheduling/overrun_ledger.hpp"

namespace skelcast::daemon {

/// One MPI launch of a job, and the skeleton that stands for it.
struct Launch {
  skeleton_cache::SkeletonEntry skeleton;
  /// Differs from the skeleton's when the job has other resources than the one that was traced.
  std::uint32_t ranks = 0;
};

/// A job is its MPI launches plus the time around them.
struct Anatomy {
  std::vector<Launch> launches;
  core::Seconds around{0};
};

class Forecaster {
 public:
  explicit Forecaster(Context& context) : context_(context) {}

  void observe(const core::Outcome& outcome);
  void forget(core::UserId user);

  /// Call when one of the user's skeletons, links or results has changed.
  void evidence_changed(core::UserId user) { ++revisions_[user]; }

  /// Brings the job's predictions up to date. Returns whether they had to be worked out again.
  bool refresh(TrackedJob& job, const NodeMap& nodes);

  /// Equal jobs share their forecast within a pass.
  void end_pass() { shared_.clear(); }

  /// Nothing when no earlier job with the same work and inputs left skeletons that still exist.
  [[nodiscard]] std::optional<Anatomy> anatomy_of(const TrackedJob& job) const;

  /// What a launch takes on a class by one source, if a result for the class as it is now exists.
  [[nodiscard]] std::optional<core::RuntimeDistribution> launch_time(const Launch& launch,
                                                                     const core::NodeClass& node_class,
                                                                     core::Source source) const;

  [[nodiscard]] scheduling::OverrunLedger& overruns() { return overruns_; }

 private:
  [[nodiscard]] core::Digest state_of_evidence(const TrackedJob& job, const NodeMap& nodes) const;
  [[nodiscard]] Forecast forecast(const TrackedJob& job, const NodeMap& nodes) const;
  [[nodiscard]] std::vector<core::Prediction> evidence_on(const Anatomy& anatomy,
                                                          const core::NodeClass& node_class) const;

  Context& context_;
  estimator::Estimator estimator_;
  scheduling::OverrunLedger overruns_;
  std::unordered_map<core::UserId, std::uint64_t> revisions_;
  std::unordered_map<core::Digest, Forecast> shared_;
};

}  // namespace skelcast::daemon
