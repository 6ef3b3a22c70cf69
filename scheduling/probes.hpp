// Which probes start, on which nodes, and which of Skelcast's own jobs give way to a user's.
#pragma once

#include <vector>

#include "scheduling/jobs.hpp"
#include "scheduling/probe_budget.hpp"

namespace skelcast::scheduling {

struct WantedProbe {
  core::UserId user{};
  core::NodeClassId node_class{};
  /// Of the job that wants it.
  const Fit* fit = nullptr;
  std::uint32_t nodes = 0;
  /// Its node time at the worst.
  core::Seconds cost{0};
};

struct Probes {
  /// The most urgent first.
  std::vector<WantedProbe> wanted;
  /// The nodes of each probe and survey job that is waiting or running.
  std::vector<NodeSet> under_way;
  std::size_t most_at_once = 0;
  const ProbeBudget* budget = nullptr;
};

struct ProbePlan {
  struct Start {
    std::size_t wanted = 0;
    NodeSet nodes;
  };
  std::vector<Start> start;
  /// Positions in Probes::under_way.
  std::vector<std::size_t> give_way;
};

/// A probe takes idle nodes that are typical of their class, and that no waiting job could use. Whoever has
/// had least of the budget lately goes first.
[[nodiscard]] ProbePlan plan_probes(const NodeMap& cluster, const Jobs& jobs, const Probes& probes,
                                    core::Instant now);

}  // namespace skelcast::scheduling
