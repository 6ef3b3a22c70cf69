// Finds out what wanted skeletons take on each class: by the task graph at once, and by a probe when the plan
// has nodes and budget for one.
#pragma once

#include <map>
#include <set>

#include "daemon/jobs/predictor.hpp"
#include "daemon/site_jobs.hpp"
#include "scheduling/probes.hpp"

namespace skelcast::daemon {

class Prober {
 public:
  Prober(Context& context, TrackedJobs& jobs, Predictor& predictor, SiteJobs& site_jobs)
      : context_(context), jobs_(jobs), predictor_(predictor), site_jobs_(site_jobs) {}

  /// Somebody is likely to submit this job again, so its skeletons are worth an answer on each class.
  void want(const std::vector<Launch>& launches, const TrackedJob& job);
  void forget(core::UserId user);

  /// Starts the models that are missing, and gives the probes that are, for plan() to choose from.
  [[nodiscard]] scheduling::Probes missing(const scheduling::NodeMap& nodes);
  void start(const scheduling::ProbePlan& plan, const scheduling::NodeMap& nodes);

 private:
  /// Equal jobs share one demand, and so one probe.
  struct Demand {
    /// Of the latest job that made it.
    core::JobId job{};
    core::JobRequest request;
    core::Instant made;
    /// Nothing can be done for it until then, or until a job makes it again.
    core::Instant rests_until;
    bool being_modelled = false;
  };
  /// The skeleton, and the ranks.
  using DemandKey = std::pair<core::Digest, std::uint32_t>;

  struct Probe {
    /// With the nodes that the launch has on this class.
    skeleton_cache::SkeletonEntry skeleton;
    core::NodeClass node_class;
    core::JobId wanted_by{};
    scheduling::WantedProbe wanted;
  };

  /// Returns whether anything is left to do for the demand.
  bool serve(const DemandKey& key, Demand& demand, const scheduling::NodeMap& nodes);
  void model(const Launch& launch, Demand& demand, const core::NodeRates& traced_on,
             const std::vector<core::NodeClass>& classes, const scheduling::NodeMap& nodes);
  void collect(const Probe& probe, const std::string& where, const SiteJobEnd& end);
  void conclude(const Probe& probe, const std::string& where, core::Seconds cost,
                const worker::Replayed& replayed);
  void store(const skeleton_cache::SkeletonEntry& skeleton, skeleton_cache::ClassResult result,
             const core::OrAbstention<core::RuntimeDistribution>& answer);
  [[nodiscard]] bool is_still_cached(const skeleton_cache::SkeletonEntry& skeleton) const;

  Context& context_;
  TrackedJobs& jobs_;
  Predictor& predictor_;
  SiteJobs& site_jobs_;
  std::map<DemandKey, Demand> demands_;
  /// Those last given by missing().
  std::vector<Probe> offered_;
  std::set<std::pair<core::Digest, core::NodeClassId>> under_way_;
  /// Launches do fail now and then, so these get one more try before they count as failed.
  std::set<std::pair<core::Digest, core::NodeClassId>> crashed_once_;
  /// Loaded in the first pass, since how much it may hold depends on the size of the cluster.
  std::optional<scheduling::ProbeBudget> budget_;
  core::Instant paused_until_;
  int failures_in_a_row_ = 0;
};

}  // namespace skelcast::daemon
