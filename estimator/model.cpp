// The net is evaluated as traced and on the target, and the ratio applied to the traced time, so that what it
// misses on both cancels.
#include "estimator/model.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "estimator/petri/contention.hpp"

namespace skelcast::estimator {
namespace {

using core::Seconds;

constexpr double kLeastShareInFiles = 0.05;

// Standard deviations of logarithms.
constexpr double kSigmaOfNet = 0.06;
constexpr double kSigmaOfNetPerDoubling = 0.04;

petri::Layout layout_on(const skeleton::Skeleton& skeleton, const GraphTarget& target, double slowdown) {
  petri::Layout layout{{}, target.rates.within_node, target.rates.between_nodes};
  for (const std::uint32_t node : nodes_of_ranks(skeleton, target)) {
    layout.nodes.resize(std::max<std::size_t>(layout.nodes.size(), node + 1));
    ++layout.nodes[node].ranks;
    layout.nodes[node].slowdown = slowdown / (node < target.speeds.size() ? target.speeds[node] : 1);
  }
  std::erase_if(layout.nodes, [](const petri::Layout::Node& node) { return node.ranks == 0; });
  return layout;
}

core::OrAbstention<core::RuntimeDistribution> predict_from_petri_net(const skeleton::Skeleton& skeleton,
                                                                     const core::NodeRates& traced_on,
                                                                     const GraphTarget& target) {
  if (auto objection = objection_to_modelling(skeleton, traced_on, target)) return *std::move(objection);
  if (skeleton.farm && target.ranks == 1) return core::Abstention{"a task farm needs a master and a worker"};
  const core::ComputeChange compute = core::compare_kernels(traced_on.kernels, target.rates.kernels);
  const skeleton::Farm rounds = petri::rounds_of(skeleton);
  const Seconds before = petri::time_of_all_tasks(skeleton, petri::layout_of(skeleton, traced_on));
  petri::Layout layout = layout_on(skeleton, target, compute.slowdown);
  const Seconds crowded = petri::time_of_all_tasks(skeleton, layout);
  // No trace shows how much more a file system could have taken, so the truth lies between none and all.
  layout.file_system_keeps_up = true;
  const Seconds unhindered =
      rounds.file_time.count() > 0 ? petri::time_of_all_tasks(skeleton, layout) : crowded;
  const Seconds after{std::sqrt(crowded.count() * unhindered.count())};

  const Seconds alone = std::min<Seconds>(rounds.alone, skeleton.traced_time);
  const Seconds around_mpi = std::max<Seconds>(skeleton.launch_time - skeleton.traced_time, Seconds{0});
  const double ranks = target.ranks == 0 ? skeleton.ranks : static_cast<double>(target.ranks);
  const double sigma =
      std::hypot(kSigmaOfNet + kSigmaOfNetPerDoubling * std::abs(std::log2(ranks / skeleton.ranks)),
                 compute.sigma / 2 * rounds.task.cpu_share, std::abs(std::log(crowded / after)) / 1.645);
  return core::RuntimeDistribution{std::max<Seconds>((around_mpi + alone) * std::sqrt(compute.slowdown) +
                                                         (skeleton.traced_time - alone) * (after / before),
                                                     Seconds{1e-3}),
                                   sigma, sigma};
}

}  // namespace

bool suits_petri_net(const skeleton::Skeleton& skeleton, const GraphTarget& target) {
  const bool has_other_size = target.ranks != 0 && std::cmp_not_equal(target.ranks, skeleton.ranks);
  return skeleton.farm ||
         (has_other_size && skeleton.ranks > 1 &&
          skeleton.pattern.kind == skeleton::PatternKind::independent &&
          skeleton.totals.io_time > kLeastShareInFiles * skeleton.ranks * skeleton.traced_time);
}

core::OrAbstention<core::RuntimeDistribution> predict_from_model(const skeleton::Skeleton& skeleton,
                                                                 const core::NodeRates& traced_on,
                                                                 const GraphTarget& target) {
  return suits_petri_net(skeleton, target) ? predict_from_petri_net(skeleton, traced_on, target)
                                           : predict_from_task_graph(skeleton, traced_on, target);
}

}  // namespace skelcast::estimator
