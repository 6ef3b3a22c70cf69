#include "scheduling/availability.hpp"

#include <algorithm>

#include "core/job/own_names.hpp"

namespace skelcast::scheduling {

std::uint32_t processors_among(const RunningJob& job, const NodeSet& nodes) {
  if (!job.nodes->intersects(nodes)) return 0;
  if (job.nodes->is_subset_of(nodes)) return job.processors;
  return static_cast<std::uint32_t>(job.processors * (*job.nodes & nodes).count() / job.nodes->count());
}

Availability::Availability(const NodeMap& cluster, std::span<const RunningJob> running,
                           std::span<const NodeSet> borrowed, core::Instant now)
    : cluster_(cluster), running_(running), borrowed_(cluster.none()) {
  for (const NodeSet& nodes : borrowed) borrowed_ |= nodes;
  for (const core::SlurmReservation& reservation : cluster.state().reservations) {
    if (core::is_guard(reservation.name) || reservation.end <= now) continue;
    reservations_.push_back(
        {cluster.set_of(reservation.nodes), reservation.start - now, reservation.end - now});
  }
  std::ranges::sort(reservations_, {}, &Hold::from);
}

std::size_t Availability::reservations_within(core::Seconds time) const {
  return std::ranges::upper_bound(reservations_, time, {}, &Hold::from) - reservations_.begin();
}

ClassCapacity Availability::capacity_of(NodeSet among, std::size_t reservations) const {
  ClassCapacity capacity;
  std::vector<Hold> last_to_end_first(reservations_.begin(),
                                      reservations_.begin() + static_cast<std::ptrdiff_t>(reservations));
  std::ranges::sort(last_to_end_first, std::greater{}, &Hold::until);
  for (const Hold& reservation : last_to_end_first) {
    capacity.releases.push_back({reservation.until, cluster_.processors_of(among & reservation.nodes)});
    among -= reservation.nodes;
  }
  for (const std::uint32_t index : indices_of(among)) {
    const core::SlurmNode& node = cluster_.state().nodes[index];
    capacity.free_processors +=
        borrowed_[index] ? node.cpus : node.cpus - std::min(node.cpus, node.allocated_cpus);
  }
  for (std::size_t index = 0; index < running_.size(); ++index) {
    const RunningJob& job = running_[index];
    if (index == remaining_.size())
      remaining_.push_back(expected_remaining(job.runtime, job.elapsed, job.time_limit));
    if (const std::uint32_t processors = processors_among(job, among))
      capacity.releases.push_back({remaining_[index], processors});
  }
  return capacity;
}

ClassCapacity Availability::capacity_of(const MappedClass& mapped) const {
  ClassCapacity capacity =
      capacity_of(mapped.members & cluster_.usable(), reservations_within(core::Seconds{0}));
  capacity.id = mapped.description.id;
  return capacity;
}

const std::vector<core::Seconds>& Availability::least_waits(const Fit& fit, core::Seconds time_limit) const {
  const std::size_t met =
      time_limit > core::Seconds{0} ? reservations_within(time_limit) : reservations_.size();
  const auto [waits, is_new] = least_waits_.try_emplace({&fit, met});
  if (!is_new) return waits->second;

  for (const ClassFit& on : fit.classes) {
    const std::pair part{fit.nodes & cluster_.find(on.id)->members, met};
    auto forecast = parts_.find(part);
    if (forecast == parts_.end()) forecast = parts_.emplace(part, capacity_of(part.first, met)).first;
    waits->second.push_back(
        forecast->second.wait_for(on.processors, core::Seconds{0}).value_or(core::Seconds{0}));
  }
  return waits->second;
}

bool Availability::is_held_up(const NodeSet& nodes, const core::JobRequest& request) const {
  std::uint32_t taken = 0;
  std::uint32_t promoted = 0;
  for (const RunningJob& job : running_) (job.promotion ? promoted : taken) += processors_among(job, nodes);
  // In a long queue the nodes show that a job has ended before its own record is read again.
  std::uint32_t allocated = 0;
  for (const std::uint32_t index : indices_of(nodes))
    allocated += cluster_.state().nodes[index].allocated_cpus;
  taken = std::min(taken, allocated - std::min(promoted, allocated));
  const bool needs_every_node = request.exclusive || (request.nodes > 1 && nodes.count() <= request.nodes);
  return taken > 0 && (needs_every_node || taken + request.processors > cluster_.processors_of(nodes));
}

}  // namespace skelcast::scheduling
