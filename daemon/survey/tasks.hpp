// Decides what to measure next, and where a survey job is in nobody's way. Pure.
#pragma once

#include <deque>
#include <map>
#include <string>
#include <unordered_map>
#include <unordered_set>
#include <vector>

#include "clustering/measurements.hpp"
#include "daemon/survey/job.hpp"

namespace skelcast::daemon::survey {

/// Keeps a node whose survey jobs fail from being tried over and over.
class Setbacks {
 public:
  /// The first failure is retried at once, since it is often another node's. Then the pause doubles.
  /// A job that was refused cost nothing, and is tried every minute until the site has mended the cause.
  void add(const std::string& node, core::Instant now, std::string cause, bool refused);
  void clear(const std::string& node) { by_node_.erase(node); }
  /// The causes stand until a job has succeeded.
  void end_pauses();

  [[nodiscard]] bool has_failed(const std::string& node) const { return by_node_.contains(node); }
  [[nodiscard]] bool is_paused(const std::string& node, core::Instant now) const;

  /// Why the last job of some node that is in service failed. Empty when none did.
  [[nodiscard]] std::string cause(const core::ClusterState& cluster) const;

 private:
  struct Record {
    unsigned failures = 0;
    core::Instant retry;
    std::string cause;
  };

  std::unordered_map<std::string, Record> by_node_;
};

/// Node names by partition. A node may be in several.
using FreeNodes = std::map<std::string, std::unordered_set<std::string>>;

/// Those that are idle, powered up, within Skelcast's partitions, and not about to be used by a waiting job.
[[nodiscard]] FreeNodes find_free_nodes(const core::ClusterState& cluster, const core::Settings& settings);

/// Names a partition of Skelcast's scope that Slurm does not have. Empty when it has them all.
[[nodiscard]] std::string missing_partition(const core::ClusterState& cluster,
                                            const core::Settings& settings);

/// The next round. Nodes never measured or stale come first, then second looks at doubtful ones, and links
/// only once it is settled which nodes are twins.
[[nodiscard]] std::deque<Task> plan_tasks(const clustering::Measurements& measurements, const FreeNodes& free,
                                          const Setbacks& node_setbacks, const Setbacks& link_setbacks,
                                          core::Instant now);

}  // namespace skelcast::daemon::survey
