// The table of named policies.
#include "simulator/catalogue.hpp"

#include <fmt/format.h>

#include <stdexcept>
#include <vector>

#include "simulator/easy_policy.hpp"
#include "simulator/skelcast_policy.hpp"

namespace skelcast::simulator {
namespace {

auto easy_with(PlannerBelief belief, BackfillOrder order) {
  return [=](const Workload& workload, const scheduling::PriorityPolicy& /*unused*/) {
    return std::make_unique<EasyPolicy>(workload, belief, order);
  };
}

auto skelcast_with(const SkelcastOptions& levers) {
  return [levers](const Workload& workload, const scheduling::PriorityPolicy& priority) {
    SkelcastOptions options = levers;
    options.priority_policy = priority;
    return std::make_unique<SkelcastPolicy>(workload, options);
  };
}

}  // namespace

std::span<const NamedPolicy> named_policies() {
  static const std::vector<NamedPolicy> kPolicies{
      {"easy", "stock backfill on users' limits", true,
       easy_with(PlannerBelief::time_limit, BackfillOrder::queue)},
      {"easy++", "plans with the mean of the last two jobs, which Slurm cannot", true,
       easy_with(PlannerBelief::last_two, BackfillOrder::shortest_first)},
      {"perfect-sjbf", "plans with the true runtimes", true,
       easy_with(PlannerBelief::true_runtime, BackfillOrder::shortest_first)},
      {"skelcast", "every lever", true, skelcast_with({})},
      {"priority-only", "the bonus alone", false, skelcast_with({.promotion = false, .placement = false})},
      {"promotion-only", "promotion alone", false, skelcast_with({.priority = false, .placement = false})},
      {"placement-only", "placement alone, which needs modelled classes", false,
       skelcast_with({.priority = false, .promotion = false})},
      {"limit-priority", "the bonus alone, from users' limits instead of predictions", false,
       skelcast_with({.promotion = false, .placement = false, .predictor = Predictor::time_limit})},
      {"late-bonus", "every lever, but no bonus until Slurm next recalculates priorities", false,
       skelcast_with({.bonus_at_submission = false})},
      {"perfect-skelcast", "every lever, from the true runtimes", false,
       skelcast_with({.predictor = Predictor::true_runtime})},
  };
  return kPolicies;
}

const NamedPolicy& policy_named(std::string_view name) {
  std::vector<std::string_view> names;
  for (const NamedPolicy& policy : named_policies()) {
    if (policy.name == name) return policy;
    names.push_back(policy.name);
  }
  throw std::invalid_argument(
      fmt::format("there is no policy \"{}\"; choose from {}", name, fmt::join(names, ", ")));
}

}  // namespace skelcast::simulator
