// Earliest-finish placement over a forecast of each class's queue.
#include "scheduling/placement.hpp"

#include <algorithm>
#include <unordered_map>

#include "scheduling/class_demand.hpp"
#include "scheduling/unknown_job.hpp"

namespace skelcast::scheduling {
namespace {

using core::Seconds;

/// How a job would fare on one class.
struct Prospect {
  const ClassOption* option;
  ClassForecast* forecast;
  Seconds wait;
  Seconds finish = Seconds::max();
  Seconds waste{0};
  double overrun_chance = 0;
  bool risky = false;

  [[nodiscard]] bool predicted() const { return option->runtime.has_value(); }
  [[nodiscard]] Seconds median_or(Seconds fallback) const {
    return option->runtime ? option->runtime->median : fallback;
  }
};

struct Choice {
  const Prospect* prospect;
  PlacementReason reason;
};

bool narrows(PlacementReason reason) {
  return reason == PlacementReason::earliest_finish || reason == PlacementReason::avoids_overrun ||
         reason == PlacementReason::avoids_waste || reason == PlacementReason::not_worth_moving;
}

void mark_risky(std::span<Prospect> prospects, const PlacementPolicy& policy) {
  double safest = 1;
  Seconds fastest = Seconds::max();
  for (const Prospect& prospect : prospects) {
    if (prospect.predicted()) safest = std::min(safest, prospect.overrun_chance);
    fastest = std::min(fastest, prospect.median_or(fastest));
  }
  // Where the job is likely to overrun anywhere, the fastest class is its best chance.
  const bool doomed = safest > 0.5;
  for (Prospect& prospect : prospects) {
    const bool slower = prospect.median_or(fastest) > fastest * (1 + policy.alike_within);
    // A wide interval alone is no reason to shun a class, or the job would never get to learn it.
    prospect.risky = slower && (doomed || prospect.overrun_chance > safest + policy.overrun_risk);
    if (!doomed && prospect.overrun_chance > 0.5 && prospect.overrun_chance > safest + policy.overrun_risk) {
      prospect.risky = true;
    }
  }
}

/// Of the medians that there are.
std::pair<Seconds, Seconds> fastest_and_slowest(std::span<const Prospect> prospects) {
  Seconds fastest = Seconds::max();
  Seconds slowest{0};
  for (const Prospect& prospect : prospects) {
    fastest = std::min(fastest, prospect.median_or(fastest));
    slowest = std::max(slowest, prospect.median_or(slowest));
  }
  return {fastest, slowest};
}

Choice choose_class(std::span<const Prospect> prospects, const PlacementRequest& request,
                    const PlacementPolicy& policy) {
  const Prospect& first_free = *std::ranges::min_element(prospects, {}, &Prospect::wait);
  if (prospects.size() == 1 || !request.may_narrow || (!request.current && !request.may_move))
    return {&first_free, PlacementReason::no_choice};
  if (std::ranges::count_if(prospects, &Prospect::predicted) < 2) {
    return {&first_free, PlacementReason::too_little_evidence};
  }

  const auto cost = [](const Prospect& prospect) {
    return prospect.risky ? Seconds::max() : prospect.finish + prospect.waste;
  };
  const Prospect& best = *std::ranges::min_element(prospects, {}, cost);
  const auto [fastest, slowest] = fastest_and_slowest(prospects);
  if (std::ranges::none_of(prospects, &Prospect::risky)) {
    if (slowest <= fastest * (1 + policy.alike_within)) return {&first_free, PlacementReason::classes_alike};
    if (!first_free.predicted() && first_free.wait < best.wait) {
      return {&first_free, PlacementReason::too_little_evidence};
    }
  }

  const auto is_current = [&](const Prospect& prospect) { return prospect.option->id == request.current; };
  const auto current = std::ranges::find_if(prospects, is_current);
  if (current != prospects.end() && &*current != &best) {
    // Its few moves are best kept for idle nodes, and being widened may cost it the difference between
    // classes.
    const Seconds least_gain =
        std::max({policy.hysteresis * best.finish, slowest - fastest, policy.least_gain});
    const bool is_worth_a_queue = cost(*current) > cost(best) + least_gain;
    if (best.wait > Seconds{0} && !is_worth_a_queue) return {&*current, PlacementReason::not_worth_moving};
    // Once widened, it starts wherever there is room first.
    if (!request.may_move && cost(first_free) < cost(*current))
      return {&first_free, PlacementReason::no_choice};
    if (!request.may_move) return {&*current, PlacementReason::not_worth_moving};
  }
  const Prospect& earliest = *std::ranges::min_element(prospects, {}, &Prospect::finish);
  if (earliest.risky) return {&best, PlacementReason::avoids_overrun};
  return {&best,
          earliest.finish < best.finish ? PlacementReason::avoids_waste : PlacementReason::earliest_finish};
}

}  // namespace

std::string_view describe(PlacementReason reason) {
  switch (reason) {
    case PlacementReason::earliest_finish:
      return "earliest predicted finish, waiting included";
    case PlacementReason::avoids_overrun:
      return "earliest predicted finish among the classes where it should not reach its time limit";
    case PlacementReason::avoids_waste:
      return "other waiting jobs gain far more from the class where it would finish sooner";
    case PlacementReason::not_worth_moving:
      return "no other class is clearly sooner";
    case PlacementReason::no_choice:
      return "it has no choice of class";
    case PlacementReason::too_little_evidence:
      return "too few of its classes have a prediction";
    case PlacementReason::classes_alike:
      break;
  }
  return "it runs about as fast on every class";
}

std::optional<core::NodeClassId> preferred_class(std::span<const core::Prediction> predictions,
                                                 const PlacementPolicy& policy) {
  if (predictions.empty()) return std::nullopt;
  const auto [fastest, slowest] =
      std::ranges::minmax_element(predictions, {}, [](const auto& each) { return each.runtime.median; });
  const bool alike = slowest->runtime.median <= fastest->runtime.median * (1 + policy.alike_within);
  return alike ? std::nullopt : fastest->node_class;
}

std::vector<Placement> place_queue(std::span<const ClassCapacity> classes,
                                   std::span<const PlacementRequest> queue, const PlacementPolicy& policy) {
  std::unordered_map<core::NodeClassId, ClassForecast> forecasts;
  for (const ClassCapacity& capacity : classes) forecasts.emplace(capacity.id, capacity);
  ClassDemand demand{classes, queue};

  std::vector<Placement> placements;
  placements.reserve(queue.size());
  std::vector<Prospect> prospects;
  for (const PlacementRequest& request : queue) {
    const bool limited = request.time_limit > Seconds{0};
    demand.advance_to(request);
    prospects.clear();
    for (const ClassOption& option : request.options) {
      const auto forecast = forecasts.find(option.id);
      if (forecast == forecasts.end() || option.processors == 0) continue;
      const std::optional<Seconds> wait = forecast->second.wait_for(option.processors, request.time_limit);
      if (!wait) continue;
      Prospect& prospect =
          prospects.emplace_back(Prospect{&option, &forecast->second, std::max(*wait, option.not_before)});
      if (!option.runtime) continue;
      prospect.finish = prospect.wait + option.runtime->quantile(policy.runtime_quantile);
      prospect.waste = demand.waste(request, option, forecast->second);
      if (limited) prospect.overrun_chance = 1 - option.runtime->probability_within(request.time_limit);
    }
    Placement& placement = placements.emplace_back();
    if (prospects.empty()) continue;

    mark_risky(prospects, policy);
    const auto [chosen, reason] = choose_class(prospects, request, policy);
    placement.reason = reason;
    placement.wait = chosen->wait;
    if (narrows(reason)) placement.node_class = chosen->option->id;

    const Seconds runtime = limited ? std::min(chosen->median_or(request.time_limit), request.time_limit)
                                    : chosen->median_or(kUnknownRuntime);
    chosen->forecast->book(chosen->option->processors, request.time_limit, runtime);
  }
  return placements;
}

}  // namespace skelcast::scheduling
