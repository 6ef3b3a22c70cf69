// When nodes come free, from the running jobs and the site's reservations. The queue is not counted here.
#pragma once

#include <map>
#include <utility>
#include <vector>

#include "scheduling/capacity.hpp"
#include "scheduling/jobs.hpp"

namespace skelcast::scheduling {

/// A job's processors are taken to be spread evenly over its nodes.
[[nodiscard]] std::uint32_t processors_among(const RunningJob& job, const NodeSet& nodes);

class Availability {
 public:
  /// The arguments must outlive it. Skelcast's own jobs give way, so the nodes `borrowed` count as free.
  Availability(const NodeMap& cluster, std::span<const RunningJob> running, std::span<const NodeSet> borrowed,
               core::Instant now);

  [[nodiscard]] ClassCapacity capacity_of(const MappedClass& mapped) const;

  /// For each class of the fit, how long a job would wait even at the head of the queue. That differs from
  /// the wait for the class where its partitions, its constraints or a reservation leave it only a part.
  [[nodiscard]] const std::vector<core::Seconds>& least_waits(const Fit& fit, core::Seconds time_limit) const;

  /// Whether jobs that were not promoted keep a job from starting on these nodes.
  [[nodiscard]] bool is_held_up(const NodeSet& nodes, const core::JobRequest& request) const;

 private:
  /// Nodes that are reserved between two times from now.
  struct Hold {
    NodeSet nodes;
    core::Seconds from{0};
    core::Seconds until{0};
  };

  /// Of the usable nodes `among`, for a job that would run into the first few reservations.
  [[nodiscard]] ClassCapacity capacity_of(NodeSet among, std::size_t reservations) const;
  [[nodiscard]] std::size_t reservations_within(core::Seconds time) const;

  const NodeMap& cluster_;
  std::span<const RunningJob> running_;
  NodeSet borrowed_;
  std::vector<Hold> reservations_;  ///< Earliest first.
  /// Of each running job, worked out when first needed.
  mutable std::vector<core::Seconds> remaining_;
  mutable std::map<std::pair<NodeSet, std::size_t>, ClassForecast> parts_;
  mutable std::map<std::pair<const Fit*, std::size_t>, std::vector<core::Seconds>> least_waits_;
};

}  // namespace skelcast::scheduling
