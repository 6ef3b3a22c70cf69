// Keeps the survey's state in step with Slurm's list of nodes.
#include "daemon/survey/state.hpp"

#include <unordered_map>

namespace skelcast::daemon::survey {
namespace {

constexpr std::chrono::days kMeasurementLifetime{7};

/// slurmctld works a boot time out from an uptime, so it wanders a little without any reboot.
constexpr std::chrono::seconds kBootTimeSlack{30};

/// In place of a boot time. A node that power saving wakes has booted, and is as it was.
constexpr core::Instant kWasAsleep{std::chrono::seconds{-1}};

bool is_outdated(Registration& then, const core::SlurmNode& node, core::Instant now) {
  if (node.asleep) then.booted = kWasAsleep;
  if (!node.usable || node.asleep) return false;
  if (then.booted == kWasAsleep) then.booted = node.booted;
  return node.booted > then.booted + kBootTimeSlack || node.cpus != then.cpus ||
         node.memory_mib != then.memory_mib || now > then.measured + kMeasurementLifetime;
}

}  // namespace

bool reconcile(State& state, const core::ClusterState& cluster) {
  std::unordered_map<std::string_view, const core::SlurmNode*> listed;
  for (const core::SlurmNode& node : cluster.nodes) listed.emplace(node.name, &node);

  const auto is_gone = [&](const auto& entry) { return !listed.contains(entry.first); };
  const bool lost_nodes = std::erase_if(state.measurements.nodes, is_gone) > 0;
  if (lost_nodes) {
    std::erase_if(state.registrations, is_gone);
    state.measurements.drop_obsolete_links();
  }

  bool doubted_nodes = false;
  for (auto& [name, node] : state.measurements.nodes) {
    if (node.stale || !is_outdated(state.registrations.at(name), *listed.at(name), cluster.now)) continue;
    node.stale = doubted_nodes = true;
  }
  if (doubted_nodes) state.measurements.doubt_links_of_stale_nodes();
  return lost_nodes || doubted_nodes;
}

}  // namespace skelcast::daemon::survey
