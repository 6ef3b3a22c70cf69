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
  return [=](const Workload& workload, const core::Settings& /*unused*/) {
    return std::make_unique<EasyPolicy>(workload, belief, order);
  };
}

struct Variant {
  bool priority = true;
  bool promotion = true;
  bool placement = true;
  Predictor predictor = Predictor::estimator;
  Duration bonus_delay{0};
};

auto skelcast_with(const Variant& variant) {
  return [variant](const Workload& workload, core::Settings settings) {
    if (!variant.priority) settings.max_bonus = {};
    settings.promotion = variant.promotion;
    settings.placement = variant.placement;
    return std::make_unique<SkelcastPolicy>(
        workload, SkelcastOptions{settings, variant.predictor, variant.bonus_delay});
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
      {"late-bonus", "every lever, but no bonus in a job's first five minutes", false,
       skelcast_with({.bonus_delay = std::chrono::minutes{5}})},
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
