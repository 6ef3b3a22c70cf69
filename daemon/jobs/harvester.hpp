// Takes in a job that has ended: its trace becomes skeletons in the cache, and its elapsed time an outcome.
#pragma once

#include "daemon/jobs/predictor.hpp"
#include "daemon/jobs/recogniser.hpp"

namespace skelcast::daemon {

class Harvester {
 public:
  /// `learn` is given each job once it is done, with its outcome if that tells what its work takes.
  using Learn = std::function<void(const TrackedJob&, const core::Outcome&, bool teaches)>;

  Harvester(Context& context, TrackedJobs& jobs, Recogniser& recogniser, const Predictor& predictor,
            Learn learn)
      : context_(context),
        jobs_(jobs),
        recogniser_(recogniser),
        predictor_(predictor),
        learn_(std::move(learn)) {}

  void harvest(TrackedJob& job, const scheduling::NodeMap& nodes);

 private:
  struct Origin {
    /// It says only where the job ran.
    skeleton_cache::SkeletonEntry entry;
    std::optional<core::NodeClass> node_class;
    bool has_left_model = false;
  };

  /// What the run wrote may show that its inputs must first be read again.
  void take_built(TrackedJob& job, const Origin& origin, worker::Built built);
  void conclude(TrackedJob& job, const Origin& origin, worker::Built built);
  /// Returns where the traced time went, when every launch gave a whole skeleton. Sets the job's next
  /// markers.
  std::optional<core::TimeParts> store_skeletons(TrackedJob& job, const Origin& origin,
                                                 const worker::Built& built, bool is_whole);
  [[nodiscard]] bool supersedes(const skeleton_cache::SkeletonEntry& fresh,
                                const skeleton_cache::SkeletonEntry& cached, const Origin& origin) const;

  Context& context_;
  TrackedJobs& jobs_;
  Recogniser& recogniser_;
  const Predictor& predictor_;
  Learn learn_;
};

}  // namespace skelcast::daemon
