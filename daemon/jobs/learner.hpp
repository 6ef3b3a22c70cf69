// Learns: takes each job from its script to its predictions, and from its end to what it teaches.
#pragma once

#include <list>
#include <set>

#include "core/snapshot.hpp"
#include "daemon/jobs/harvester.hpp"
#include "daemon/jobs/recogniser.hpp"
#include "daemon/probes/prober.hpp"
#include "scheduling/overrun_ledger.hpp"

namespace skelcast::daemon {

class Learner {
 public:
  /// Learns the stored history again. It keeps what the `last` snapshot said of submissions.
  Learner(Context& context, TrackedJobs& jobs, SiteJobs& site_jobs, const core::Snapshot& last);

  void learn(const scheduling::NodeMap& nodes);

  /// Starts afresh from the user's stored outcomes, in the order in which they ended.
  void relearn(core::UserId user);
  void forget(core::UserId user);

  /// The snapshot's part about submissions: which to put off for a moment, and which to follow by their
  /// models.
  [[nodiscard]] core::Snapshot known_submissions() const {
    return {.worth_placing = {worth_placing_.begin(), worth_placing_.end()},
            .markers = markers_,
            .campaigns = {campaigns_.begin(), campaigns_.end()}};
  }

  [[nodiscard]] Recogniser& recogniser() { return recogniser_; }
  [[nodiscard]] Predictor& predictor() { return predictor_; }
  [[nodiscard]] Prober& prober() { return prober_; }
  [[nodiscard]] scheduling::OverrunLedger& overruns() { return overruns_; }

 private:
  void take_outcome(const core::Outcome& outcome);
  void take_harvest(const TrackedJob& job, const core::Outcome& outcome, bool teaches);
  /// Returns whether the predictions had to be worked out again.
  bool predict(TrackedJob& job, const scheduling::NodeMap& nodes);
  void note_worth_placing();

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
  std::set<core::Digest> campaigns_;
  std::map<core::Digest, core::Markers> markers_;
};

}  // namespace skelcast::daemon
