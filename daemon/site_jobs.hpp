// Runs probes and surveys. They are the site's: jobs of the service user, each with a directory of the spool
// that no other user can enter. So no user is charged for one, and none can read or forge one.
#pragma once

#include <list>

#include "daemon/context.hpp"
#include "scheduling/node_map.hpp"

namespace skelcast::daemon {

/// With neither a result nor a failure, the job gave way and may be tried again.
struct SiteJobEnd {
  core::JobId job{};
  core::Seconds elapsed{0};
  std::optional<std::string> result;
  std::string failure;
  /// It never ran, so the fault lies with the site's set-up and not with its nodes or its skeleton.
  bool refused = false;
};

class SiteJobs {
 public:
  using Then = std::function<void(const SiteJobEnd&)>;

  explicit SiteJobs(Context& context) : context_(context) {}

  /// Why no job may be started. Empty when one may.
  [[nodiscard]] std::string hindrance() const;

  /// Fills in who runs the job and where. `then` is called in a later pass.
  void start(slurm::SiteJob job, std::string skeleton, const core::ClusterState& state, Then then);

  /// Also cancels those that an earlier daemon left behind.
  void follow(const core::ClusterState& state);

  /// The nodes of each job that holds some, in the order that give_way() counts in.
  [[nodiscard]] std::vector<scheduling::NodeSet> under_way(const scheduling::NodeMap& nodes) const;
  void give_way(const std::vector<std::size_t>& positions);
  /// While jobs keep arriving for idle nodes, each new probe would only hold one up and be cancelled.
  [[nodiscard]] bool has_just_given_way() const { return context_.clock.uptime() < quiet_again_; }

  /// Of those that have been submitted.
  [[nodiscard]] std::vector<core::JobId> ids() const;
  [[nodiscard]] bool any() const { return !runs_.empty(); }

 private:
  enum class Step : std::uint8_t { submitting, submitted, over };

  struct Run {
    slurm::SiteJob job;
    Then then;
    Step step = Step::submitting;
    core::Instant submitted;
    SiteJobEnd end;
  };

  void follow(Run& run, const core::ClusterState& state);
  void cancel(Run& run, std::string failure);
  void finish(Run& run, bool has_ended);

  Context& context_;
  /// A list, because background tasks hold on to its elements.
  std::list<Run> runs_;
  core::Seconds quiet_again_{0};
};

}  // namespace skelcast::daemon
