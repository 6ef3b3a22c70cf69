#include "cli/local_model.hpp"

#include <sched.h>

#include <algorithm>
#include <cmath>
#include <stdexcept>

#include "estimator/model.hpp"
#include "estimator/petri/contention.hpp"

namespace skelcast::cli {
namespace {

/// Usual for shared memory and a cluster's network. Both sides of a comparison have them, so little rests on
/// them.
constexpr core::NodeRates kUsualRates{
    {{1, 1, 1, 1}}, {core::Seconds{5e-7}, 5e9}, {core::Seconds{2e-6}, 1e10}};

/// The least time in which this machine's CPUs do the computing of all ranks. Ranks start at once, and
/// compete for them then too.
core::Seconds with_shared_cpus(core::Seconds modelled, const skeleton::Skeleton& skeleton, double ranks) {
  cpu_set_t allowed;
  const double cpus = ::sched_getaffinity(0, sizeof allowed, &allowed) == 0 ? CPU_COUNT(&allowed) : ranks;
  const core::Seconds around_mpi =
      std::max<core::Seconds>(skeleton.launch_time - skeleton.traced_time, core::Seconds{0});
  const double crowding = std::max(ranks / cpus, 1.0) / std::max(skeleton.ranks / cpus, 1.0);
  return std::max<core::Seconds>(modelled, around_mpi + skeleton.totals.cpu_time / cpus) +
         around_mpi * (std::sqrt(std::max(crowding, 1.0)) - 1);
}

}  // namespace

ModelledLaunch model_here(const skeleton::Skeleton& skeleton, std::uint32_t ranks) {
  if (!skeleton.uses_mpi && ranks != 1)
    throw std::runtime_error(
        "no prediction: the recorded run used no MPI, so it has no ranks to share its work");
  const estimator::GraphTarget target{kUsualRates, ranks, 1};
  const auto answer = estimator::predict_from_model(skeleton, kUsualRates, target);
  if (const auto* abstention = std::get_if<core::Abstention>(&answer))
    throw std::runtime_error("no prediction: " + abstention->reason);
  core::RuntimeDistribution runtime = std::get<core::RuntimeDistribution>(answer);
  runtime.median = with_shared_cpus(runtime.median, skeleton, ranks);
  return {runtime, estimator::suits_petri_net(skeleton, target) ? "petri_net" : "task_graph"};
}

std::string pnml_of(const skeleton::Skeleton& skeleton) {
  namespace petri = estimator::petri;
  return petri::as_pnml(petri::net_of(skeleton, petri::layout_of(skeleton, kUsualRates)));
}

}  // namespace skelcast::cli
