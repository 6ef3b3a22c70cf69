// When nodes come free, from the running jobs and the site's reservations. The queue is not counted here.
#pragma once

#include <map>
#include <utility>
#include <vector>

#include "daemon/jobs/tracked_job.hpp"
#include "daemon/node_map.hpp"
#include "scheduling/capacity.hpp"

namespace skelcast::daemon {

/// How much longer a running job is expected to take.
[[nodiscard]] core::Seconds time_left(const core::SlurmJob& job, const TrackedJobs& jobs);

class Outlook {
 public:
  /// The map must outlive the outlook, which serves one pass. Probes give way, so their nodes count as free.
  Outlook(const NodeMap& nodes, const TrackedJobs& jobs, NodeSet probing);

  [[nodiscard]] scheduling::ClassCapacity capacity_of(const MappedClass& mapped) const;

  /// For each class of the job's fit, how long it would wait even at the head of the queue. That differs from
  /// the wait for the class where its partitions, its constraints or a reservation leave it only a part.
  [[nodiscard]] const std::vector<core::Seconds>& least_waits(const core::SlurmJob& job) const;

 private:
  /// Nodes that are taken until some time from now.
  struct Hold {
    NodeSet nodes;
    core::Seconds from{0};
    core::Seconds until{0};
    std::uint32_t processors = 0;
  };

  /// Of the usable nodes `among`, for a job that would run into the first few reservations.
  [[nodiscard]] scheduling::ClassCapacity capacity_of(NodeSet among, std::size_t reservations) const;
  [[nodiscard]] std::size_t reservations_within(core::Seconds time) const;

  const NodeMap& nodes_;
  NodeSet probing_;
  std::vector<Hold> running_;
  std::vector<Hold> reservations_;  ///< Earliest first.
  mutable std::map<std::pair<NodeSet, std::size_t>, scheduling::ClassForecast> parts_;
  mutable std::map<std::pair<const Fit*, std::size_t>, std::vector<core::Seconds>> least_waits_;
};

}  // namespace skelcast::daemon
