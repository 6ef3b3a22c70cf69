#include "scaling/regressor.hpp"

#include <algorithm>
#include <boost/math/distributions/normal.hpp>
#include <boost/math/distributions/students_t.hpp>
#include <cmath>
#include <set>

namespace skelcast::scaling {
namespace {

using Fold = std::vector<std::size_t>;

std::vector<Fold> folds_of(const Sample& sample) {
  // Prime, so that a fold is seldom a whole row of a grid of measurements.
  constexpr std::size_t kInterleavedFolds = 7;
  constexpr std::size_t kValuesToSpareOne = 4;
  std::vector<Fold> folds(std::min(kInterleavedFolds, sample.points.size()));
  for (std::size_t i = 0; i < sample.points.size(); ++i) folds[i % folds.size()].push_back(i);

  for (std::size_t d = 0; d < sample.axes.size(); ++d) {
    std::set<double> values;
    for (const Point& point : sample.points) values.insert(point.at[d]);
    Fold largest;
    for (std::size_t i = 0; i < sample.points.size(); ++i) {
      if (sample.points[i].at[d] == *values.rbegin()) largest.push_back(i);
    }
    if (values.size() >= kValuesToSpareOne) folds.push_back(std::move(largest));
  }
  return folds;
}

}  // namespace

double held_out_error(const Learner& learner, const Sample& sample) {
  // One wild extrapolation should count as a miss, and not as more than all the other points together.
  constexpr double kWorstError = 1.5;
  double squares = 0;
  double count = 0;
  for (const Fold& fold : folds_of(sample)) {
    const std::unique_ptr<Regressor> regressor = learner(sample.without(fold));
    for (const std::size_t index : fold) {
      const Point& point = sample.points[index];
      const double miss = std::abs(regressor->opinions(point.at).front().mean - point.value) / point.scale;
      squares += std::pow(miss < kWorstError ? miss : kWorstError, 2);
      ++count;
    }
  }
  return std::sqrt(squares / count);
}

double small_sample_factor(std::size_t degrees_of_freedom) {
  static const std::array<double, 64> factors = [] {
    constexpr double kUpperQuantile = 0.95;
    std::array<double, 64> table{};
    for (std::size_t i = 0; i < table.size(); ++i) {
      table[i] = quantile(boost::math::students_t(static_cast<double>(i + 1)), kUpperQuantile) /
                 quantile(boost::math::normal(), kUpperQuantile);
    }
    return table;
  }();
  return factors[std::clamp<std::size_t>(degrees_of_freedom, 1, factors.size()) - 1];
}

}  // namespace skelcast::scaling
