#include "scheduling/gaps.hpp"

#include <algorithm>
#include <cmath>

#include "core/job/own_names.hpp"
#include "scheduling/promotion.hpp"

namespace skelcast::scheduling {
namespace {

/// Slurm starts a promoted job within seconds. One that it does not start is put back.
constexpr std::chrono::seconds kPromotionPatience{25};
constexpr std::size_t kMaxCandidates = 256;
constexpr double kRiskUnit = 1e-3;

class GapFiller {
 public:
  GapFiller(const NodeMap& cluster, const Jobs& jobs, const Policy& policy, core::Instant now, Plan& plan,
            const WaitingJob& blocked)
      : cluster_(cluster),
        jobs_(jobs),
        policy_(policy),
        now_(now),
        plan_(plan),
        blocked_(blocked),
        planned_(cluster.none()),
        lent_(cluster.none()) {}

  /// `wanted` are the nodes that jobs ahead of the blocked one could use. No guard may stand in their way.
  void run(const NodeSet& wanted, const Availability& availability) {
    find_planned_start();
    if (!start_ || planned_.intersects(wanted)) return;
    keep_promotions();
    if (now_ + policy_.interval >= *start_) return;
    promote_more(availability);
    if (has_promoted_) plan_.guards.push_back({blocked_.id, *start_, planned_});
  }

 private:
  /// A promotion disturbs Slurm's own plan. So while one stands, the plan is that which it has noted.
  void find_planned_start() {
    const auto note = [&](const auto& job) {
      if (!job.promotion || job.promotion->ahead_of != blocked_.id) return;
      start_ = job.promotion->until;
      planned_ |= *job.nodes;
    };
    std::ranges::for_each(jobs_.running, note);
    std::ranges::for_each(jobs_.waiting, note);
    if (!start_ && blocked_.planned_start && blocked_.nodes->any()) {
      start_ = blocked_.planned_start;
      planned_ = *blocked_.nodes;
    }
    for (const core::SlurmReservation& reservation : cluster_.state().reservations) {
      if (reservation.name == core::guard_name(blocked_.id)) planned_ |= cluster_.set_of(reservation.nodes);
    }
  }

  void keep_promotions() {
    for (const RunningJob& job : jobs_.running) {
      if (!job.promotion || job.promotion->ahead_of != blocked_.id) continue;
      if (now_ >= job.promotion->until) plan_.overran.push_back(job.id);
      risk_ += job.promotion->risk * kRiskUnit;
      has_promoted_ = true;
    }
    for (const WaitingJob& job : jobs_.waiting) {
      if (!job.promotion || job.promotion->ahead_of != blocked_.id) continue;
      const bool is_in_time =
          now_ <= job.promotion->since + kPromotionPatience && now_ + policy_.interval < *start_;
      if (is_in_time && may_promote(job) && job.inputs_checked) promote(job, *job.promotion, *job.nodes);
    }
  }

  /// The same partitions mean the same priority tier, which no site factor can cross.
  [[nodiscard]] bool may_promote(const WaitingJob& job) const {
    return job.ready && job.may->promote && job.may_narrow && job.may_boost && !job.penalised &&
           job.fit->certain && job.id != blocked_.id &&
           job.request->partitions == blocked_.request->partitions;
  }

  void promote(const WaitingJob& job, const core::Promotion& promotion, const NodeSet& nodes) {
    const MappedClass* node_class = cluster_.class_of(nodes);
    if (node_class == nullptr) return;
    Decision& decision = decision_for(job);
    decision.site_factor = factor_to_pass(blocked_.priority, std::int64_t{job.priority} - job.site_factor);
    decision.placed_on = node_class->description.id;
    decision.promotion = promotion;
    decision.nodes = nodes;
    decision.moves = job.moves + (job.promotion ? 0 : 1);
    decision.rests_on_inputs = has_promoted_ = true;
    lent_ |= nodes;
    risk_ += promotion.risk * kRiskUnit;
  }

  void promote_more(const Availability& availability) {
    for (const MappedClass& mapped : cluster_.classes()) {
      const NodeSet room = (planned_ & mapped.members & cluster_.usable()) - lent_ - mapped.outliers;
      Gap gap = gap_on(room);
      const std::vector<PromotionCandidate> candidates = candidates_for(gap, mapped.description.id, room);
      // Once only promoted jobs are left in the blocked job's way, each further one would delay it.
      if (candidates.empty() || !availability.is_held_up(planned_, *blocked_.request)) continue;
      for (const Promotion& chosen : choose_promotions(std::move(gap), candidates)) {
        const WaitingJob& job = *std::ranges::find(jobs_.waiting, chosen.job, &WaitingJob::id);
        decision_for(job).rests_on_inputs = true;
        if (!job.inputs_checked) continue;
        NodeSet nodes = cluster_.none();
        for (const std::uint32_t index : chosen.nodes) nodes.set(index);
        const auto risk = static_cast<std::uint32_t>(std::lround(chosen.overrun_chance / kRiskUnit));
        promote(job, {blocked_.id, *start_, now_, risk}, nodes);
        decision_for(job).bound = chosen.upper_bound;
      }
    }
  }

  /// Reservations that are not guards limit it further.
  [[nodiscard]] Gap gap_on(const NodeSet& room) const {
    Gap gap{.length = *start_ - now_, .risk_taken = risk_};
    for (const std::uint32_t index : indices_of(room)) {
      const core::SlurmNode& node = cluster_.state().nodes[index];
      if (node.allocated_cpus >= node.cpus || node.asleep) continue;
      gap.nodes.push_back({index, node.cpus - node.allocated_cpus,
                           node.memory_mib - std::min(node.memory_mib, node.allocated_memory_mib),
                           node.idle});
    }
    for (const core::SlurmReservation& reservation : cluster_.state().reservations) {
      if (core::is_guard(reservation.name) || reservation.end <= now_ ||
          !cluster_.set_of(reservation.nodes).intersects(room))
        continue;
      const core::Seconds after = std::max<core::Seconds>(reservation.start - now_, core::Seconds{0});
      gap.reserved_after = std::min(after, gap.reserved_after.value_or(after));
    }
    return gap;
  }

  [[nodiscard]] std::vector<PromotionCandidate> candidates_for(const Gap& gap, core::NodeClassId id,
                                                               const NodeSet& room) const {
    std::vector<PromotionCandidate> candidates;
    std::uint32_t free = 0;
    for (const GapNode& node : gap.nodes) free += node.free_processors;
    for (const WaitingJob& job : jobs_.waiting) {
      if (free == 0 || candidates.size() == kMaxCandidates) break;
      const core::JobRequest& request = *job.request;
      if (request.processors > free || job.promotion || job.moves > kMaxMoves || !may_promote(job)) continue;
      const ClassFit* on_class = job.fit->on(id);
      const core::Prediction* prediction = core::prediction_on(job.predictions, id);
      if (on_class == nullptr || prediction == nullptr || prediction->node_class != id ||
          prediction->runtime.median > gap.length || !room.intersects(job.fit->nodes))
        continue;
      // A job that is placed on another class may be so for the sake of its limit.
      if (decision_for(job).promotion || decision_for(job).placed_on.value_or(id) != id) continue;
      const std::uint32_t per_node =
          std::max((request.processors + on_class->nodes - 1) / on_class->nodes, request.cpus_per_node);
      candidates.push_back({.job = job.id,
                            .runtime = prediction->runtime,
                            .time_limit = request.time_limit,
                            .nodes = on_class->nodes,
                            .processors_per_node = per_node,
                            .memory_per_node_mib =
                                std::max(request.memory_per_node_mib, request.memory_per_cpu_mib * per_node),
                            .whole_nodes = request.exclusive,
                            .allowed_nodes = indices_of(room & job.fit->nodes)});
    }
    return candidates;
  }

  [[nodiscard]] Decision& decision_for(const WaitingJob& job) const {
    return plan_.decisions[&job - jobs_.waiting.data()];
  }

  const NodeMap& cluster_;
  const Jobs& jobs_;
  const Policy& policy_;
  core::Instant now_;
  Plan& plan_;
  const WaitingJob& blocked_;
  std::optional<core::Instant> start_;
  NodeSet planned_;
  /// Where promoted jobs are about to start.
  NodeSet lent_;
  double risk_ = 0;
  bool has_promoted_ = false;
};

}  // namespace

void fill_gaps(const NodeMap& cluster, const Jobs& jobs, const Availability& availability,
               const Policy& policy, core::Instant now, Plan& plan) {
  NodeSet wanted = cluster.none();
  for (const WaitingJob& job : jobs.waiting) {
    if (!job.ready || cluster.usable().is_subset_of(wanted)) break;
    if (job.promotion || job.fit->nodes.is_subset_of(wanted)) continue;
    GapFiller{cluster, jobs, policy, now, plan, job}.run(wanted, availability);
    const MappedClass* placed = cluster.find(job.placed_on);
    wanted |= placed != nullptr ? placed->members & job.fit->nodes : job.fit->nodes;
  }
}

}  // namespace skelcast::scheduling
