// Which skeletons somebody is likely to submit again, and so are worth a probe or a model on each class.
#pragma once

#include <map>
#include <vector>

#include "daemon/jobs/forecaster.hpp"

namespace skelcast::daemon {

/// Equal jobs share one wish, and so one probe.
struct Wish {
  core::Digest skeleton;
  std::uint32_t ranks = 0;
  /// The latest job that wanted it. A probe borrows its owner, account, partitions and demands on nodes.
  core::SlurmJob job;
  core::Instant made;
  /// Nothing can be done for it until then, or until a job wants it again.
  core::Instant rests_until;
  bool being_modelled = false;
};

class Wishes {
 public:
  void add(const Anatomy& anatomy, const core::SlurmJob& job, core::Instant now);
  void forget(core::UserId user);

  /// Drops old wishes, and gives those that are not resting, the latest first.
  [[nodiscard]] std::vector<Wish*> due(core::Instant now);
  [[nodiscard]] Wish* find(const core::Digest& skeleton, std::uint32_t ranks);

 private:
  std::map<std::pair<core::Digest, std::uint32_t>, Wish> wishes_;
};

/// Whether `results` hold a current answer for the class, or a failure too recent to try again.
[[nodiscard]] bool is_settled(const std::vector<skeleton_cache::ClassResult>& results,
                              const core::NodeClass& node_class, core::Source source, std::uint32_t ranks,
                              const core::Settings& settings, core::Instant now);

/// Stores what a probe or a model gave. `result` names the skeleton, class, source and ranks.
void store_result(Context& context, skeleton_cache::ClassResult result,
                  const core::OrAbstention<core::RuntimeDistribution>& answer);

}  // namespace skelcast::daemon
