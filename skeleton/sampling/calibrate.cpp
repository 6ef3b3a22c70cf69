// Each weight is multiplied by exp(tilt . mix), where mix is the unit's amounts as shares of their sum.
// The tilt minimises a convex function, whose gradient is the miss plus `kSlack` times the tilt; Newton's
// method finds it. The slack is what keeps a sample from being bent far to gain a little.
#include "skeleton/sampling/calibrate.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace skelcast::skeleton::sampling {
namespace {

using Vector = std::vector<double>;
using Matrix = std::vector<Vector>;

constexpr double kSlack = 3e-4;
constexpr int kMostNewtonSteps = 60;

double size_of(const WeightedUnit& unit) { return std::reduce(unit.amounts.begin(), unit.amounts.end()); }

double exponent_of(const WeightedUnit& unit, const Vector& tilt) {
  const double size = size_of(unit);
  return size > 0 ? std::inner_product(tilt.begin(), tilt.end(), unit.amounts.begin(), 0.0) / size : 0;
}

/// Gauss-Jordan elimination, which needs no pivoting as the matrix is positive definite.
Vector solve(Matrix matrix, Vector right) {
  for (std::size_t pivot = 0; pivot < right.size(); ++pivot) {
    for (std::size_t row = 0; row < right.size(); ++row) {
      if (row == pivot) continue;
      const double factor = matrix[row][pivot] / matrix[pivot][pivot];
      for (std::size_t column = pivot; column < right.size(); ++column) {
        matrix[row][column] -= factor * matrix[pivot][column];
      }
      right[row] -= factor * right[pivot];
    }
  }
  for (std::size_t row = 0; row < right.size(); ++row) right[row] /= matrix[row][row];
  return right;
}

Vector newton_step(const std::vector<WeightedUnit>& units, const Vector& totals, const Vector& tilt) {
  Matrix curvature(totals.size(), Vector(totals.size()));
  Vector shortfall = totals;
  for (std::size_t row = 0; row < totals.size(); ++row) {
    curvature[row][row] = kSlack;
    shortfall[row] -= kSlack * tilt[row];
  }
  for (const WeightedUnit& unit : units) {
    const double size = size_of(unit);
    for (std::size_t row = 0; row < totals.size(); ++row) {
      const double contribution = unit.weight * unit.amounts[row];
      if (contribution == 0) continue;
      shortfall[row] -= contribution;
      for (std::size_t column = 0; column < totals.size(); ++column) {
        curvature[row][column] += contribution * unit.amounts[column] / size;
      }
    }
  }
  return solve(std::move(curvature), std::move(shortfall));
}

}  // namespace

void calibrate(std::vector<WeightedUnit>& units, const std::vector<double>& totals) {
  constexpr double kConverged = 1e-6;
  Vector tilt(totals.size());
  for (int round = 0; round < kMostNewtonSteps; ++round) {
    const Vector step = newton_step(units, totals, tilt);
    double largest_change = 0;
    for (const WeightedUnit& unit : units) {
      largest_change = std::max(largest_change, std::abs(exponent_of(unit, step)));
    }
    if (!std::isfinite(largest_change) || largest_change < kConverged) return;

    // No weight moves by more than a factor of e^0.5 at once, within which the quadratic model holds.
    const double damping = std::min(1.0, 0.5 / largest_change);
    for (WeightedUnit& unit : units) unit.weight *= std::exp(damping * exponent_of(unit, step));
    for (std::size_t row = 0; row < tilt.size(); ++row) tilt[row] += damping * step[row];
  }
}

}  // namespace skelcast::skeleton::sampling
