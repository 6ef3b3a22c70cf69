// Adjusts a sample's weights, as little as it can, until its weighted sums equal known totals (raking).
#pragma once

#include <vector>

namespace skelcast::skeleton::sampling {

struct WeightedUnit {
  double weight = 1;
  std::vector<double> amounts;  ///< Never negative; one for each total.
};

/// Amounts and totals are to be scaled so that a miss of 0.01 is an error of 1%. Weights stay positive.
/// Totals that the sample cannot reach, or that contradict each other, are met as nearly as is reasonable.
void calibrate(std::vector<WeightedUnit>& units, const std::vector<double>& totals);

}  // namespace skelcast::skeleton::sampling
