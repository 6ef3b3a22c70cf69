#include "daemon/steering/gaps.hpp"

#include <algorithm>
#include <set>

#include "daemon/steering/promoter.hpp"

namespace skelcast::daemon {

std::vector<const PlannedJob*> blocked_jobs(const std::vector<PlannedJob>& queue) {
  std::vector<const PlannedJob*> blocked;
  std::set<std::string_view> partitions_seen;
  for (const PlannedJob& job : queue) {
    const core::SlurmJob& slurm = *job.slurm;
    if (!slurm.eligible) break;
    if ((slurm.mark && slurm.mark->promoted) || !partitions_seen.insert(slurm.partitions).second) continue;
    if (slurm.start && !slurm.nodes.empty()) blocked.push_back(&job);
  }
  return blocked;
}

std::optional<core::Instant> expected_start(const NodeSet& planned, core::Instant planned_start,
                                            const NodeSet& lent, const NodeMap& nodes,
                                            const TrackedJobs& jobs) {
  const NodeSet awaited = planned - lent;
  std::optional<core::Seconds> longest;
  for (const core::SlurmJob& job : nodes.state().jobs) {
    if (job.state != core::JobState::running || (job.mark && job.mark->promoted)) continue;
    if (!nodes.set_of(job.nodes).intersects(awaited)) continue;
    longest = std::max(longest.value_or(core::Seconds{0}), time_left(job, jobs));
  }
  if (!longest) return std::nullopt;
  return std::min(planned_start, nodes.state().now + std::chrono::ceil<std::chrono::seconds>(*longest));
}

scheduling::Gap gap_on(const NodeSet& room, core::Instant until, const NodeMap& nodes) {
  const core::ClusterState& state = nodes.state();
  scheduling::Gap gap{.length = until - state.now};
  for (const std::uint32_t index : indices_of(room)) {
    const core::SlurmNode& node = state.nodes[index];
    if (node.allocated_cpus >= node.cpus) continue;
    gap.nodes.push_back({index, node.cpus - node.allocated_cpus,
                         node.memory_mib - std::min(node.memory_mib, node.allocated_memory_mib), node.idle});
  }
  for (const core::SlurmReservation& reservation : state.reservations) {
    if (is_guard(reservation) || reservation.end <= state.now ||
        !nodes.set_of(reservation.nodes).intersects(room)) {
      continue;
    }
    const core::Seconds after = std::max<core::Seconds>(reservation.start - state.now, core::Seconds{0});
    gap.reserved_after = std::min(after, gap.reserved_after.value_or(after));
  }
  return gap;
}

std::optional<scheduling::PromotionCandidate> candidate_on(const MappedClass& node_class, const NodeSet& room,
                                                           const PlannedJob& job, const NodeMap& nodes) {
  const core::SlurmJob& slurm = *job.slurm;
  const core::NodeClassId id = node_class.description.id;
  const Fit& fit = nodes.fit(slurm);
  const ClassFit* on_class = fit.on(id);
  const core::Prediction* prediction = prediction_on(job.tracked->record.predictions, id);
  const NodeSet allowed = room & fit.nodes;
  if (on_class == nullptr || prediction == nullptr || prediction->node_class != id || allowed.none()) {
    return std::nullopt;
  }
  const std::uint32_t per_node =
      std::max((slurm.processors + on_class->nodes - 1) / on_class->nodes, slurm.cpus_per_node);
  return scheduling::PromotionCandidate{
      .job = slurm.id,
      .runtime = prediction->runtime,
      .time_limit = slurm.time_limit,
      .nodes = on_class->nodes,
      .processors_per_node = per_node,
      .memory_per_node_mib = std::max(slurm.memory_per_node_mib, slurm.memory_per_cpu_mib * per_node),
      .whole_nodes = slurm.exclusive,
      .allowed_nodes = indices_of(allowed)};
}

}  // namespace skelcast::daemon
