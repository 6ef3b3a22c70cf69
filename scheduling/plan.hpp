// Skelcast's whole policy, as one pure function. Active mode applies the plan, shadow mode records it, and
// the simulator applies it to a simulated Slurm. It has no memory: what earlier plans did shows in the jobs,
// and the caller hands back the longest wait.
#pragma once

#include <string>
#include <vector>

#include "scheduling/jobs.hpp"
#include "scheduling/placement.hpp"
#include "scheduling/priority.hpp"
#include "scheduling/probes.hpp"

namespace skelcast::scheduling {

/// Each narrowing is an update under slurmctld's write locks, and so is the widening after it.
inline constexpr std::uint32_t kMaxMoves = 2;

/// The longest that a job has lately waited for its turn.
struct LongestWait {
  core::Seconds length{0};
  core::Instant seen;
};

struct Policy {
  SiteWeights weights;
  core::Seconds max_bonus{0};
  /// Until the next plan.
  core::Seconds interval{0};
  /// From the plan before.
  LongestWait longest_wait;
};

/// What one waiting job should have.
struct Decision {
  std::int32_t site_factor = 0;
  /// What the factor rests on. Empty for a job that is ranked by its limit.
  std::optional<core::Seconds> ranked_by;
  bool overdue = false;
  std::optional<core::NodeClassId> placed_on;
  PlacementReason reason = PlacementReason::no_choice;
  std::optional<core::Promotion> promotion;
  /// For a promotion: the nodes of the gap, and the time that the job should end within.
  NodeSet nodes;
  core::Seconds bound{0};
  std::uint32_t moves = 0;
  /// It is narrowed, or would be if its inputs were checked.
  bool rests_on_inputs = false;
};

/// Holds a blocked job's planned start while promoted jobs run ahead of it.
struct Guard {
  core::JobId blocked{};
  core::Instant start;
  /// With those where promoted jobs are to start.
  NodeSet nodes;
};

struct Plan {
  /// One for each waiting job.
  std::vector<Decision> decisions;
  std::vector<Guard> guards;
  /// Promoted jobs that are still running when the blocked job should have started.
  std::vector<core::JobId> overran;
  ProbePlan probes;
  LongestWait longest_wait;
};

[[nodiscard]] Plan plan(const NodeMap& cluster, const Jobs& jobs, const Probes& probes, const Policy& policy,
                        core::Instant now);

}  // namespace skelcast::scheduling
