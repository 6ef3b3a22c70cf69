#include "estimator/replay/extrapolation.hpp"

#include <algorithm>

namespace skelcast::estimator::replay {
namespace {

/// Seconds for a unit of each demand.
using UnitCosts = std::array<double, skeleton::replay::kDemands>;

core::Seconds cost_of(const skeleton::replay::Load& load, const UnitCosts& costs) {
  double seconds = 0;
  for (std::size_t demand = 0; demand < skeleton::replay::kDemands; ++demand)
    seconds += costs[demand] * load.amounts[demand];
  return core::Seconds(seconds);
}

/// Non-negative least squares by coordinate descent. A handful of windows whose demands rise together could
/// give an unconstrained fit huge costs of opposite signs.
UnitCosts fit_unit_costs(std::span<const Observation> observations) {
  constexpr int kSweeps = 200;
  UnitCosts costs{};
  for (int sweep = 0; sweep < kSweeps; ++sweep) {
    for (std::size_t demand = 0; demand < skeleton::replay::kDemands; ++demand) {
      double slope = 0;
      double curvature = 0;
      for (const auto& [load, weight, elapsed] : observations) {
        const double amount = load.amounts[demand];
        slope += weight * amount * (elapsed - cost_of(load, costs)).count();
        curvature += weight * amount * amount;
      }
      if (curvature > 0) costs[demand] = std::max(0.0, costs[demand] + slope / curvature);
    }
  }
  return costs;
}

}  // namespace

Extrapolation extrapolate(std::span<const Observation> observations,
                          const skeleton::replay::Load& whole_run) {
  const UnitCosts costs = fit_unit_costs(observations);
  Extrapolation result{.total = cost_of(whole_run, costs)};
  for (const auto& [load, weight, elapsed] : observations) {
    result.residuals.push_back(elapsed - cost_of(load, costs));
    result.total += weight * result.residuals.back();
  }
  return result;
}

}  // namespace skelcast::estimator::replay
