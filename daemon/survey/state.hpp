// All that the survey keeps across restarts, and its stored form.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <string_view>

#include "clustering/catalogue.hpp"
#include "core/cluster_state.hpp"

namespace skelcast::daemon::survey {

/// What Slurm said of a node when it was measured.
struct Registration {
  core::Instant measured;
  core::Instant booted;
  std::uint32_t cpus = 0;
  std::uint64_t memory_mib = 0;

  bool operator==(const Registration&) const = default;
};

struct State {
  clustering::Measurements measurements;
  std::map<std::string, Registration> registrations;  ///< One for each measured node.
  clustering::Pins pins;
  clustering::Catalogue catalogue;

  bool operator==(const State&) const = default;
};

/// Forgets the nodes that Slurm no longer has, and marks stale those that have rebooted, changed, or gone
/// unmeasured for a week. Returns whether anything changed.
bool reconcile(State& state, const core::ClusterState& cluster);

[[nodiscard]] std::string encode_state(const State& state);

/// Throws core::FormatError.
[[nodiscard]] State decode_state(std::string_view bytes);

}  // namespace skelcast::daemon::survey
