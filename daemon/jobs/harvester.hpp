// Takes in a job that has ended: its trace becomes skeletons in the cache, and its elapsed time an outcome.
#pragma once

#include <functional>
#include <vector>

#include "daemon/jobs/forecaster.hpp"
#include "worker/worker.hpp"

namespace skelcast::daemon {

class Harvester {
 public:
  Harvester(Context& context, TrackedJobs& jobs, Forecaster& forecaster)
      : context_(context), jobs_(jobs), forecaster_(forecaster) {}

  /// Moves the job to `harvesting`. When it is `done`, `then` receives it with its outcome.
  using Then = std::function<void(TrackedJob&, const core::Outcome&)>;
  void harvest(TrackedJob& job, const NodeMap& nodes, const Then& then);

 private:
  /// Returns where the traced time went, when every launch gave a whole skeleton.
  std::optional<core::TimeParts> store_skeletons(const TrackedJob& job,
                                                 const skeleton_cache::SkeletonEntry& origin,
                                                 const core::NodeClass* ran_on, const worker::Built& built);
  /// A skeleton past its owner's quota must not cost the job its outcome.
  [[nodiscard]] bool try_to_store(const skeleton_cache::SkeletonEntry& entry, const std::string& bytes);
  [[nodiscard]] bool supersedes(const skeleton_cache::SkeletonEntry& fresh,
                                const skeleton_cache::SkeletonEntry& cached,
                                const core::NodeClass* ran_on) const;

  Context& context_;
  TrackedJobs& jobs_;
  Forecaster& forecaster_;
};

}  // namespace skelcast::daemon
