#include "scheduling/class_demand.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

namespace skelcast::scheduling {
namespace {

/// A smaller excess is within the error of the ratios between classes.
constexpr double kTolerated = 1.5;
/// However long the queue, a job gives up at most this many times its excess.
constexpr double kMostOthers = 2;
/// Wide jobs waste most and wait longest, so without this they would pay for all the rest.
constexpr std::chrono::hours kPatience{2};

bool is_predicted(const ClassOption& on) { return on.runtime && on.processors > 0; }

double log_runtime(const ClassOption& on) { return std::log(std::max(on.runtime->median.count(), 0.5)); }

}  // namespace

ClassDemand::ClassDemand(std::span<const ClassCapacity> classes, std::span<const PlacementRequest> queue) {
  for (const ClassCapacity& capacity : classes) {
    processors_ += capacity.free_processors;
    for (const Release& release : capacity.releases) processors_ += release.processors;
  }
  for (const PlacementRequest& request : queue) {
    count(request, 1);
    const auto known = static_cast<double>(std::ranges::count_if(request.options, is_predicted));
    if (!request.ready || known < 2) continue;
    double typical = 0;
    for (const ClassOption& on : request.options) typical += is_predicted(on) ? log_runtime(on) / known : 0;
    for (const ClassOption& on : request.options) {
      if (!is_predicted(on)) continue;
      demands_[on.id].log_speeds += typical - log_runtime(on);
      ++demands_[on.id].compared_jobs;
    }
  }
}

void ClassDemand::count(const PlacementRequest& request, int change) {
  for (const ClassOption& on : request.options) {
    Demand& demand = demands_[on.id];
    if (!request.ready || request.current.value_or(on.id) != on.id) continue;
    demand.jobs += change;
    demand.processors += std::int64_t{change} * on.processors;
  }
}

core::Seconds ClassDemand::use(const ClassOption& on) const {
  const Demand& demand = demands_.at(on.id);
  return on.runtime->median * on.processors * std::exp(demand.log_speeds / std::max(demand.compared_jobs, 1));
}

core::Seconds ClassDemand::waste(const PlacementRequest& request, const ClassOption& on,
                                 const ClassForecast& forecast) const {
  if (request.waited >= kPatience) return {};
  const core::Seconds here = use(on);
  core::Seconds excess{0};
  for (const ClassOption& other : request.options) {
    if (is_predicted(other)) excess = std::max(excess, here - kTolerated * use(other));
  }
  if (excess == core::Seconds{0}) return excess;
  const Demand& later = demands_.at(on.id);
  const auto all =
      std::min<std::int64_t>(later.processors + on.processors, std::numeric_limits<std::uint32_t>::max());
  if (forecast.wait_for(static_cast<std::uint32_t>(all), {}) == core::Seconds{0}) return {};
  return excess * std::min(later.jobs / processors_, kMostOthers / on.processors);
}

}  // namespace skelcast::scheduling
