// Evaluates the graph where it was traced and on the target, and applies the change to the traced time, so
// that what the model gets wrong on both cancels. The spread comes from the sampling of windows, from
// evaluating again with each rate a little off, and from the distance to an untraced rank count.
#include "estimator/task_graph/task_graph.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <functional>
#include <utility>

#include "estimator/task_graph/scaled_graph.hpp"
#include "estimator/task_graph/traced_graph.hpp"

namespace skelcast::estimator {
namespace task_graph {
namespace {

/// Operations, over all ranks, in one evaluation. A prediction takes four.
constexpr std::size_t kMaxScaledSteps = 4'000'000;
constexpr std::size_t kMaxPasses = 16;

// Standard deviations of logarithms.
constexpr double kRunToRunSigma = 0.04;
constexpr double kSpeedSigma = 0.06;
constexpr double kLinkSigma = 0.12;
constexpr double kSigmaPerDoubling = 0.08;  ///< Twice that above: serial work, which is not seen, only adds.
constexpr double kSigmaPerWarning = 0.1;

using Evaluate = std::function<std::vector<Seconds>(const Machine&)>;

bool has_kernel_rates(const core::NodeRates& rates) {
  return std::ranges::all_of(rates.kernels.per_second,
                             [](double rate) { return std::isnormal(rate) && rate > 0; });
}

/// Time asleep does not scale. Time that a CPU quota withheld is off the CPU too, but does.
double scalable_share(const skeleton::Skeleton& skeleton, const core::KernelRates& traced_on) {
  const Seconds wall = skeleton.totals.compute_time;
  const Seconds cpu = Seconds{skeleton.totals.cpu_time} / std::max(skeleton.identity.threads, 1U);
  return wall.count() > 0 ? std::min(1.0, cpu / traced_on.cpu_share / wall) : 1;
}

Machine traced_machine(const skeleton::Skeleton& skeleton, const core::NodeRates& rates) {
  Machine machine{rates.within_node, rates.between_nodes, skeleton.layout.host_of_rank};
  machine.node_of_rank.resize(skeleton.ranks);
  return machine;
}

Machine target_machine(const skeleton::Skeleton& skeleton, const GraphTarget& target) {
  const auto traced_ranks = static_cast<std::uint64_t>(skeleton.ranks);
  const std::uint64_t traced_nodes = std::max<std::size_t>(skeleton.layout.hosts.size(), 1);
  const std::uint64_t ranks = target.ranks == 0 ? traced_ranks : target.ranks;
  const std::uint64_t nodes = target.nodes == 0 ? (ranks * traced_nodes + traced_ranks - 1) / traced_ranks
                                                : std::min<std::uint64_t>(target.nodes, ranks);
  Machine machine = traced_machine(skeleton, target.rates);
  if (ranks == traced_ranks && nodes == traced_nodes) return machine;

  machine.node_of_rank.clear();
  for (std::uint64_t rank = 0; rank < ranks; ++rank) {
    machine.node_of_rank.push_back(static_cast<std::uint32_t>(rank * nodes / ranks));
  }
  return machine;
}

bool lacks_a_link(const Machine& machine) {
  const bool spans_nodes =
      std::ranges::adjacent_find(machine.node_of_rank, std::not_equal_to{}) != machine.node_of_rank.end();
  return spans_nodes && machine.between_nodes.bytes_per_second <= 0;
}

Seconds whole_run(const skeleton::Skeleton& skeleton, const std::vector<Seconds>& window_times) {
  Seconds total{};
  for (std::size_t window = 0; window < window_times.size(); ++window) {
    total += skeleton.windows[window].weight * window_times[window];
  }
  return total;
}

/// The standard error of a stratified ratio estimate, relative to the estimate.
double sampling_sigma(const skeleton::Skeleton& skeleton, const std::vector<Seconds>& before,
                      const std::vector<Seconds>& after) {
  std::vector<Seconds> stratum_before(skeleton.strata.size());
  std::vector<Seconds> stratum_after(skeleton.strata.size());
  for (std::size_t window = 0; window < before.size(); ++window) {
    stratum_before.at(skeleton.windows[window].stratum) += before[window];
    stratum_after.at(skeleton.windows[window].stratum) += after[window];
  }
  double variance = 0;
  for (std::size_t index = 0; index < before.size(); ++index) {
    const skeleton::Window& window = skeleton.windows[index];
    if (stratum_before[window.stratum].count() <= 0) continue;
    const Seconds residual =
        after[index] - before[index] * (stratum_after[window.stratum] / stratum_before[window.stratum]);
    variance += std::max(0.0, window.weight * (window.weight - 1)) * std::pow(residual.count(), 2);
  }
  const Seconds total = whole_run(skeleton, after);
  return total.count() > 0 ? std::sqrt(variance) / total.count() : 0;
}

Machine with_slower_links(Machine machine, double factor) {
  for (core::LinkRates* link : {&machine.within_node, &machine.between_nodes}) {
    link->latency *= factor;
    link->bytes_per_second /= factor;
  }
  return machine;
}

core::RuntimeDistribution compare_machines(const skeleton::Skeleton& skeleton, const Evaluate& evaluate,
                                           const Machine& traced, const Machine& target,
                                           core::ComputeChange compute) {
  const std::vector<Seconds> before = evaluate(traced);
  const std::vector<Seconds> after = evaluate(target);
  const Seconds modelled_before = whole_run(skeleton, before);
  const Seconds modelled_after = whole_run(skeleton, after);

  const Seconds in_files = std::min<Seconds>(skeleton.totals.io_time / skeleton.ranks, skeleton.traced_time);
  const Seconds measured = skeleton.traced_time - in_files;
  const Seconds around_mpi = std::max<Seconds>(skeleton.launch_time - skeleton.traced_time, Seconds{0});
  // A gain is applied as a ratio, so that it can never take more than there is.
  const Seconds projected = modelled_after < modelled_before ? measured * (modelled_after / modelled_before)
                                                             : measured + modelled_after - modelled_before;
  const Seconds idle = std::min(skeleton.idle_before_init(1), around_mpi);
  const Seconds median = std::max(
      idle + (around_mpi - idle) * std::sqrt(compute.slowdown) + in_files + projected, Seconds{1e-3});

  Machine slower_cpu = target;
  slower_cpu.slowdown *= std::exp(std::hypot(kSpeedSigma, compute.sigma / 2));
  const double from_cpu = (whole_run(skeleton, evaluate(slower_cpu)) - modelled_after) / median;
  const double from_links =
      (whole_run(skeleton, evaluate(with_slower_links(target, std::exp(kLinkSigma)))) - modelled_after) /
      median;
  const double from_sampling = sampling_sigma(skeleton, before, after) * (projected / median);
  // The part of the traced run that the model does not reproduce may or may not change with the rest.
  const double unexplained =
      std::chrono::abs(measured - modelled_before) / std::max(measured, modelled_before + Seconds{1e-9});
  const double from_model = unexplained * std::min(1.0, std::chrono::abs(projected - measured) / median) / 2;
  const double from_launch = std::abs(std::log(compute.slowdown)) / 2 * (around_mpi / median);
  const double from_warnings = kSigmaPerWarning * static_cast<double>(skeleton.warnings.size());
  const double from_ranks =
      kSigmaPerDoubling *
      std::abs(std::log2(static_cast<double>(target.node_of_rank.size()) / skeleton.ranks));

  double variance = 0;
  for (const double part :
       {kRunToRunSigma, from_cpu, from_links, from_sampling, from_model, from_launch, from_warnings}) {
    variance += part * part;
  }
  return {median, std::hypot(std::sqrt(variance), from_ranks),
          std::hypot(std::sqrt(variance), 2 * from_ranks)};
}

core::OrAbstention<core::RuntimeDistribution> compare_rank_counts(const skeleton::Skeleton& skeleton,
                                                                  ProblemScaling scaling,
                                                                  const Machine& traced,
                                                                  const Machine& target,
                                                                  core::ComputeChange compute) {
  const auto scaled = ScaledGraph::of(skeleton, scaling);
  if (const auto* abstention = std::get_if<core::Abstention>(&scaled)) return *abstention;
  const auto& graph = std::get<ScaledGraph>(scaled);

  const std::size_t ranks = std::max(traced.node_of_rank.size(), target.node_of_rank.size());
  const std::size_t passes = std::min(kMaxPasses, kMaxScaledSteps / (ranks * (graph.operations() + 1)));
  if (passes == 0) {
    return core::Abstention{fmt::format("a task graph of {} operations on each of {} ranks is too large",
                                        graph.operations(), ranks)};
  }
  const auto evaluate = [&](const Machine& machine) { return graph.evaluate(machine, passes); };
  return compare_machines(skeleton, evaluate, traced, target, compute);
}

}  // namespace
}  // namespace task_graph

std::vector<std::uint32_t> nodes_of_ranks(const skeleton::Skeleton& skeleton, const GraphTarget& target) {
  return task_graph::target_machine(skeleton, target).node_of_rank;
}

std::optional<core::Abstention> objection_to_modelling(const skeleton::Skeleton& skeleton,
                                                       const core::NodeRates& traced_on,
                                                       const GraphTarget& target) {
  using namespace task_graph;
  if (std::ranges::count(skeleton.warnings, skeleton::Doubt::partial_trace, &skeleton::Warning::doubt) > 0) {
    return core::Abstention{"the traced run did not finish"};
  }
  if (skeleton.windows.empty()) return core::Abstention{"the skeleton has no windows"};
  if (target.ranks > kMaxGraphRanks && std::cmp_not_equal(target.ranks, skeleton.ranks)) {
    return core::Abstention{fmt::format("a task graph is scaled to at most {} ranks", kMaxGraphRanks)};
  }
  if (!has_kernel_rates(traced_on) || !has_kernel_rates(target.rates)) {
    return core::Abstention{"the class has not been surveyed"};
  }
  if (lacks_a_link(traced_machine(skeleton, traced_on)) || lacks_a_link(target_machine(skeleton, target))) {
    return core::Abstention{"no link between the class's nodes has been surveyed"};
  }
  return std::nullopt;
}

core::OrAbstention<core::RuntimeDistribution> predict_from_task_graph(const skeleton::Skeleton& skeleton,
                                                                      const core::NodeRates& traced_on,
                                                                      const GraphTarget& target) {
  using namespace task_graph;
  if (auto objection = objection_to_modelling(skeleton, traced_on, target)) return *std::move(objection);
  const Machine traced = traced_machine(skeleton, traced_on);
  Machine machine = target_machine(skeleton, target);
  const core::ComputeChange compute = core::compare_kernels(traced_on.kernels, target.rates.kernels);
  machine.slowdown = std::lerp(1.0, compute.slowdown, scalable_share(skeleton, traced_on.kernels));

  if (std::ssize(machine.node_of_rank) != skeleton.ranks) {
    return compare_rank_counts(skeleton, target.scaling, traced, machine, compute);
  }
  const auto evaluate = [&](const Machine& where) { return evaluate_traced(skeleton, where); };
  return compare_machines(skeleton, evaluate, traced, machine, compute);
}

}  // namespace skelcast::estimator
