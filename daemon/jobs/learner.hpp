// Learns: takes each job from its script to its predictions, and from its end to what it teaches.
#pragma once

#include <list>
#include <set>

#include "daemon/jobs/harvester.hpp"
#include "daemon/jobs/recogniser.hpp"
#include "daemon/probes/prober.hpp"
#include "scheduling/overrun_ledger.hpp"

namespace skelcast::daemon {

class Learner {
 public:
  /// Learns the stored history again. `worth_placing` is that of the last snapshot.
  Learner(Context& context, TrackedJobs& jobs, SiteJobs& site_jobs,
          const std::vector<core::Digest>& worth_placing);

  void learn(const scheduling::NodeMap& nodes);

  /// Starts afresh from the user's stored outcomes, in the order in which they ended.
  void relearn(core::UserId user);
  void forget(core::UserId user);

  /// The submissions that job_submit should put off for a moment, since their class matters. Sorted.
  [[nodiscard]] std::vector<core::Digest> worth_placing() const {
    return {worth_placing_.begin(), worth_placing_.end()};
  }

  [[nodiscard]] Recogniser& recogniser() { return recogniser_; }
  [[nodiscard]] Predictor& predictor() { return predictor_; }
  [[nodiscard]] Prober& prober() { return prober_; }
  [[nodiscard]] scheduling::OverrunLedger& overruns() { return overruns_; }

 private:
  void take_outcome(const core::Outcome& outcome);
  /// Returns whether the predictions had to be worked out again.
  bool predict(TrackedJob& job, const scheduling::NodeMap& nodes);

  Context& context_;
  TrackedJobs& jobs_;
  Recogniser recogniser_;
  Predictor predictor_;
  Harvester harvester_;
  Prober prober_;
  scheduling::OverrunLedger overruns_;
  /// The last job of each recent submission, the latest first. It stands for the next one, so that its
  /// skeletons are probed before that comes.
  std::list<TrackedJob> recent_;
  std::set<core::Digest> worth_placing_;
};

}  // namespace skelcast::daemon
