#include "daemon/steering/outlook.hpp"

#include <algorithm>

#include "daemon/steering/promoter.hpp"

namespace skelcast::daemon {

core::Seconds time_left(const core::SlurmJob& job, const TrackedJobs& jobs) {
  const auto tracked = jobs.find(job.id);
  const auto runtime =
      tracked == jobs.end() ? std::nullopt : tracked->second.runtime(tracked->second.record.ran_on);
  return scheduling::expected_remaining(runtime, job.elapsed, job.time_limit);
}

Outlook::Outlook(const NodeMap& nodes, const TrackedJobs& jobs, NodeSet probing)
    : nodes_(nodes), probing_(std::move(probing)) {
  const core::ClusterState& state = nodes.state();
  for (const core::SlurmJob& job : state.jobs) {
    if (job.state != core::JobState::running || job.is_skelcasts_own()) continue;
    running_.push_back({.nodes = nodes.set_of(job.nodes),
                        .until = time_left(job, jobs),
                        .processors = job.allocated_processors});
  }
  for (const core::SlurmReservation& reservation : state.reservations) {
    if (is_guard(reservation) || reservation.end <= state.now) continue;
    reservations_.push_back(
        {nodes.set_of(reservation.nodes), reservation.start - state.now, reservation.end - state.now});
  }
  std::ranges::sort(reservations_, {}, &Hold::from);
}

std::size_t Outlook::reservations_within(core::Seconds time) const {
  return std::ranges::upper_bound(reservations_, time, {}, &Hold::from) - reservations_.begin();
}

scheduling::ClassCapacity Outlook::capacity_of(NodeSet among, std::size_t reservations) const {
  scheduling::ClassCapacity capacity;
  std::vector<Hold> last_to_end_first(reservations_.begin(),
                                      reservations_.begin() + static_cast<std::ptrdiff_t>(reservations));
  std::ranges::sort(last_to_end_first, std::greater{}, &Hold::until);
  for (const Hold& reservation : last_to_end_first) {
    scheduling::Release& release = capacity.releases.emplace_back(scheduling::Release{reservation.until});
    for (const std::uint32_t index : indices_of(among & reservation.nodes)) {
      release.processors += nodes_.state().nodes[index].cpus;
    }
    among -= reservation.nodes;
  }
  for (const std::uint32_t index : indices_of(among)) {
    const core::SlurmNode& node = nodes_.state().nodes[index];
    capacity.free_processors +=
        probing_[index] ? node.cpus : node.cpus - std::min(node.cpus, node.allocated_cpus);
  }
  for (const Hold& job : running_) {
    if (!job.nodes.intersects(among)) continue;
    const std::size_t processors = job.processors * (job.nodes & among).count() / job.nodes.count();
    capacity.releases.push_back({job.until, static_cast<std::uint32_t>(processors)});
  }
  return capacity;
}

scheduling::ClassCapacity Outlook::capacity_of(const MappedClass& mapped) const {
  scheduling::ClassCapacity capacity =
      capacity_of(mapped.members & nodes_.usable(), reservations_within(core::Seconds{0}));
  capacity.id = mapped.description.id;
  return capacity;
}

const std::vector<core::Seconds>& Outlook::least_waits(const core::SlurmJob& job) const {
  const Fit& fit = nodes_.fit(job);
  const bool is_limited = job.time_limit > core::Seconds{0};
  const std::size_t met = is_limited ? reservations_within(job.time_limit) : reservations_.size();
  const auto [waits, is_new] = least_waits_.try_emplace({&fit, met});
  if (!is_new) return waits->second;

  for (const ClassFit& on : fit.classes) {
    const std::pair part{fit.nodes & nodes_.find(on.id)->members, met};
    auto forecast = parts_.find(part);
    if (forecast == parts_.end()) forecast = parts_.emplace(part, capacity_of(part.first, met)).first;
    waits->second.push_back(
        forecast->second.wait_for(on.processors, core::Seconds{0}).value_or(core::Seconds{0}));
  }
  return waits->second;
}

}  // namespace skelcast::daemon
