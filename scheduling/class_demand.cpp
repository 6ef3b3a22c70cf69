#include "scheduling/class_demand.hpp"

#include <algorithm>
#include <cmath>

namespace skelcast::scheduling {
namespace {

/// A smaller excess is within the error of the ratios between classes.
constexpr double kTolerated = 1.5;
/// However long the queue, a job gives up at most this many times its excess.
constexpr double kMostOthers = 2;

bool is_predicted(const ClassOption& on) { return on.runtime && on.processors > 0; }

double log_runtime(const ClassOption& on) { return std::log(std::max(on.runtime->median.count(), 0.5)); }

}  // namespace

ClassDemand::ClassDemand(std::span<const ClassCapacity> classes, std::span<const PlacementRequest> queue) {
  for (const ClassCapacity& capacity : classes) {
    processors_ += capacity.free_processors;
    for (const Release& release : capacity.releases) processors_ += release.processors;
  }
  for (const PlacementRequest& request : queue) {
    const auto known = static_cast<double>(std::ranges::count_if(request.options, is_predicted));
    double typical = 0;
    for (const ClassOption& on : request.options) typical += is_predicted(on) ? log_runtime(on) / known : 0;
    for (const ClassOption& on : request.options) {
      Demand& demand = demands_[on.id];
      demand.ready_jobs += request.ready ? 1 : 0;
      if (known < 2 || !is_predicted(on)) continue;
      demand.log_speeds += typical - log_runtime(on);
      ++demand.compared_jobs;
    }
  }
}

core::Seconds ClassDemand::use(const ClassOption& on) const {
  const Demand& demand = demands_.at(on.id);
  return on.runtime->median * on.processors * std::exp(demand.log_speeds / std::max(demand.compared_jobs, 1));
}

core::Seconds ClassDemand::waste(const PlacementRequest& request, const ClassOption& on) const {
  const core::Seconds here = use(on);
  core::Seconds least = here;
  for (const ClassOption& other : request.options) {
    if (is_predicted(other)) least = std::min(least, use(other));
  }
  const int others = demands_.at(on.id).ready_jobs - (request.ready ? 1 : 0);
  return std::max(here - kTolerated * least, core::Seconds{0}) *
         std::min(others / processors_, kMostOthers / on.processors);
}

}  // namespace skelcast::scheduling
