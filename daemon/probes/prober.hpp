// Finds out what wanted skeletons take on each class: by the task graph at once, and by a probe as soon as
// nodes are idle and the budget allows. A probe gives way to any job that could use its nodes.
#pragma once

#include <list>

#include "daemon/probes/wishes.hpp"
#include "scheduling/probe_budget.hpp"
#include "worker/worker.hpp"

namespace skelcast::daemon {

class Prober {
 public:
  Prober(Context& context, TrackedJobs& jobs, Forecaster& forecaster);

  [[nodiscard]] Wishes& wishes() { return wishes_; }

  /// Follows the probes under way. It starts new ones only if `may_start`.
  void advance(const NodeMap& nodes, bool may_start);

  /// The nodes that probes hold now. A waiting job can have them within a pass.
  [[nodiscard]] NodeSet borrowed(const NodeMap& nodes) const;
  [[nodiscard]] bool under_way() const { return !probes_.empty(); }

 private:
  enum class Step : std::uint8_t { staging, staged, submitted, collecting, over };

  struct Probe {
    skeleton_cache::SkeletonEntry skeleton;
    core::NodeClass node_class;
    core::JobId wanted_by{};
    std::filesystem::path directory;
    slurm::OwnJob request;
    core::Seconds reserved{0};
    Step step = Step::staging;
    core::JobId job{};
    core::Instant submitted;
    core::Seconds cost{0};
  };

  /// Returns whether anything is left to do for the wish.
  bool serve(Wish& wish, const NodeMap& nodes, bool may_start);
  void model(Wish& wish, const skeleton_cache::SkeletonEntry& skeleton, const core::NodeRates& traced_on,
             const NodeMap& nodes, const std::vector<core::NodeClass>& classes);
  void start(const Wish& wish, const skeleton_cache::SkeletonEntry& skeleton, const MappedClass& node_class,
             const NodeMap& nodes);
  void follow(Probe& probe, const NodeMap& nodes);
  void submit(Probe& probe);
  void collect(Probe& probe);
  /// Closes the probe, and stores its answer.
  void conclude(Probe& probe, const core::OrAbstention<core::RuntimeDistribution>& answer,
                const std::optional<worker::EncodedSkeleton>& with_reference = std::nullopt);
  /// With no answer stored, the probe is tried again.
  void close(Probe& probe);
  [[nodiscard]] bool is_still_cached(const skeleton_cache::SkeletonEntry& skeleton) const;
  void cancel_strays(const core::ClusterState& state);

  Context& context_;
  TrackedJobs& jobs_;
  Forecaster& forecaster_;
  Wishes wishes_;
  /// Loaded in the first pass, since how much it may hold depends on the size of the cluster.
  std::optional<scheduling::ProbeBudget> budget_;
  /// A list, because background tasks hold on to its elements.
  std::list<Probe> probes_;
};

}  // namespace skelcast::daemon
