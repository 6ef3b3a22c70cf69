// Weighs the risk of each promotion, and packs the accepted jobs onto the gap's nodes.
#include "scheduling/promotion.hpp"

#include <algorithm>

namespace skelcast::scheduling {
namespace {

using core::Seconds;

/// However tight its record, a job sometimes hangs until its limit. A log-normal tail does not know that.
constexpr double kHangChance = 0.002;

/// The mean time by which the job outlasts `room`, counting the runs that do not as zero.
Seconds expected_overrun(const PromotionCandidate& job, Seconds room) {
  constexpr int kSteps = 8;
  const double chance = 1 - job.runtime.probability_within(room);
  Seconds overrun = kHangChance * (job.time_limit - room);
  if (chance < kHangChance / 100) return overrun;
  for (int step = 0; step < kSteps; ++step) {
    const Seconds runtime = job.runtime.quantile(1 - chance * (step + 0.5) / kSteps);
    overrun += (std::min(runtime, job.time_limit) - room) * chance / kSteps;
  }
  return overrun;
}

bool has_room_for(const GapNode& node, const PromotionCandidate& job) {
  return node.free_processors >= job.processors_per_node && node.free_memory_mib >= job.memory_per_node_mib &&
         (node.idle || !job.whole_nodes) &&
         (job.allowed_nodes.empty() || std::ranges::binary_search(job.allowed_nodes, node.index));
}

/// Takes nothing, and returns nothing, unless the whole job fits.
std::vector<std::uint32_t> take_nodes(std::vector<GapNode>& nodes, const PromotionCandidate& job) {
  std::vector<GapNode*> chosen;
  for (GapNode& node : nodes) {
    if (chosen.size() == job.nodes) break;
    if (has_room_for(node, job)) chosen.push_back(&node);
  }
  if (chosen.size() < job.nodes) return {};

  std::vector<std::uint32_t> indices;
  for (GapNode* node : chosen) {
    node->free_processors -= job.whole_nodes ? node->free_processors : job.processors_per_node;
    node->free_memory_mib -= job.memory_per_node_mib;
    node->idle = false;
    indices.push_back(node->index);
  }
  std::erase_if(nodes, [](const GapNode& node) { return node.free_processors == 0; });
  return indices;
}

}  // namespace

std::vector<Promotion> choose_promotions(Gap gap, std::span<const PromotionCandidate> candidates,
                                         const PromotionPolicy& policy) {
  // Fullest first, which keeps idle nodes for the jobs that need them whole.
  std::ranges::stable_sort(gap.nodes, {}, &GapNode::free_processors);
  const Seconds room = gap.length - policy.margin;

  std::vector<Promotion> promotions;
  for (const PromotionCandidate& job : candidates) {
    if (job.time_limit <= gap.length || job.nodes > gap.nodes.size() || job.runtime.median > room) continue;
    if (gap.reserved_after && job.time_limit > *gap.reserved_after) continue;

    const double chance = 1 - job.runtime.probability_within(room);
    const bool likely_to_fit = chance <= 1 - policy.confidence;
    if (!likely_to_fit || gap.risk_taken + chance + kHangChance > policy.risk_per_gap) continue;
    if (expected_overrun(job, room) > policy.expected_delay) continue;

    std::vector<std::uint32_t> nodes = take_nodes(gap.nodes, job);
    if (nodes.empty()) continue;
    gap.risk_taken += chance + kHangChance;
    promotions.push_back(
        {job.job, std::move(nodes), job.runtime.quantile(policy.confidence), chance + kHangChance});
  }
  return promotions;
}

}  // namespace skelcast::scheduling
