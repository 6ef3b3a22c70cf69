#include "scheduling/probes.hpp"

#include <algorithm>
#include <numeric>

namespace skelcast::scheduling {
namespace {

/// An older job that fits idle nodes and has no planned start is being held back for others. A probe
/// makes no difference to it.
constexpr std::chrono::minutes kStillConsidered{2};

/// Whether some waiting job would be held up if `taken` were kept from it. `free` are idle besides.
bool would_delay_a_job(const NodeMap& cluster, const Jobs& jobs, const NodeSet& free, const NodeSet& taken) {
  const NodeSet both = free | taken;
  return std::ranges::any_of(jobs.waiting, [&](const WaitingJob& job) {
    if (!job.ready || (job.waited > kStillConsidered && !job.planned_start) ||
        !job.fit->nodes.intersects(taken))
      return false;
    const MappedClass* placed = cluster.find(job.placed_on);
    const NodeSet allowed = placed != nullptr ? job.fit->nodes & placed->members : job.fit->nodes;
    const auto starts_on = [&](const NodeSet& nodes) {
      return cluster.set_of(job.request->required_nodes).is_subset_of(nodes) &&
             cluster.nodes_needed(*job.request, allowed & nodes);
    };
    // Where only Slurm can tell which nodes suit a job, it may need the very ones that are taken.
    return starts_on(both) && (!starts_on(free) || !job.fit->certain);
  });
}

}  // namespace

ProbePlan plan_probes(const NodeMap& cluster, const Jobs& jobs, const Probes& probes, core::Instant now) {
  ProbePlan plan;
  if (probes.under_way.empty() && probes.wanted.empty()) return plan;
  NodeSet borrowed = cluster.none();
  for (const NodeSet& nodes : probes.under_way) borrowed |= nodes;
  NodeSet free = cluster.idle() - borrowed;
  // A job may need the nodes of several of them together.
  const bool all_in_the_way = would_delay_a_job(cluster, jobs, free, borrowed);
  for (std::size_t index = 0; index < probes.under_way.size(); ++index) {
    if (all_in_the_way || !probes.under_way[index].is_subset_of(cluster.usable()))
      plan.give_way.push_back(index);
  }
  if (probes.wanted.empty() || all_in_the_way) return plan;

  ProbeBudget budget = *probes.budget;
  std::vector<std::size_t> order(probes.wanted.size());
  std::iota(order.begin(), order.end(), 0);
  while (!order.empty() && probes.under_way.size() + plan.start.size() < probes.most_at_once) {
    const auto next = std::ranges::min_element(
        order, {}, [&](std::size_t each) { return budget.spent_by(probes.wanted[each].user, now); });
    const std::size_t index = *next;
    order.erase(next);

    const WantedProbe& wanted = probes.wanted[index];
    const MappedClass& mapped = *cluster.find(wanted.node_class);
    const std::vector<std::uint32_t> candidates =
        indices_of((free & mapped.members & wanted.fit->nodes) - mapped.outliers);
    if (candidates.size() < wanted.nodes) continue;
    NodeSet chosen = cluster.none();
    for (const std::uint32_t node : std::span{candidates}.first(wanted.nodes)) chosen.set(node);
    if (would_delay_a_job(cluster, jobs, free - chosen, borrowed | chosen) ||
        !budget.allows(wanted.user, wanted.cost, now))
      continue;
    budget.charge(wanted.user, wanted.cost, now);
    free -= chosen;
    borrowed |= chosen;
    plan.start.push_back({index, std::move(chosen)});
  }
  return plan;
}

}  // namespace skelcast::scheduling
