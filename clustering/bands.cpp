// Cuts sorted values at clear gaps, then at significant valleys. Both rules count values and neither averages
// them, so a wild value moves no cut.
#include "clustering/bands.hpp"

#include <algorithm>
#include <cmath>
#include <iterator>
#include <numeric>
#include <optional>

namespace skelcast::clustering {
namespace {

constexpr double kValleySignificance = 3;  ///< Standard deviations of counting noise.
constexpr double kStepsPerWindow = 8;

std::vector<double> logarithms_of(std::span<const double> values) {
  std::vector<double> logarithms;
  logarithms.reserve(values.size());
  for (const double value : values) logarithms.push_back(std::log(value));
  return logarithms;
}

/// Slides a window over the values, and finds where it holds fewest against the lower of the peaks each side.
std::optional<double> deepest_valley(std::span<const double> sorted, double window) {
  const double step = window / kStepsPerWindow;
  const auto steps = static_cast<std::size_t>((sorted.back() - sorted.front()) / step) + 1;
  const auto centre = [&](double index) { return sorted.front() + step * index; };

  std::vector<double> counts(steps);
  for (std::size_t index = 0; index < steps; ++index) {
    const double middle = centre(static_cast<double>(index));
    counts[index] = static_cast<double>(std::ranges::upper_bound(sorted, middle + window / 2) -
                                        std::ranges::lower_bound(sorted, middle - window / 2));
  }
  const auto higher = [](double one, double other) { return std::max(one, other); };
  std::vector<double> peak_below(steps);
  std::vector<double> peak_above(steps);
  std::inclusive_scan(counts.begin(), counts.end(), peak_below.begin(), higher);
  std::inclusive_scan(counts.rbegin(), counts.rend(), peak_above.rbegin(), higher);

  std::optional<double> valley;
  double best = kValleySignificance;
  for (std::size_t index = 0; index < steps; ++index) {
    const double peak = std::min(peak_below[index], peak_above[index]);
    if (counts[index] > peak / 2) continue;
    const double significance = (peak - counts[index]) / std::sqrt(peak + counts[index]);
    if (significance <= best) continue;
    best = significance;
    valley = centre(static_cast<double>(index));
  }
  return valley;
}

/// Each cut is the least value of the band above it.
std::vector<double> find_cuts(std::span<const double> sorted, const BandRule& rule) {
  std::vector<double> cuts;
  std::vector<std::span<const double>> unsearched;
  std::size_t start = 0;
  for (std::size_t end = 1; end <= sorted.size(); ++end) {
    if (end < sorted.size() && sorted[end] - sorted[end - 1] < std::log(rule.clear_gap)) continue;
    if (start > 0) cuts.push_back(sorted[start]);
    unsearched.push_back(sorted.subspan(start, end - start));
    start = end;
  }

  while (!unsearched.empty()) {
    const std::span<const double> stretch = unsearched.back();
    unsearched.pop_back();
    const std::optional<double> valley = deepest_valley(stretch, std::log(rule.resolution));
    if (!valley) continue;
    const auto above = std::ranges::lower_bound(stretch, *valley);
    cuts.push_back(*above);
    unsearched.emplace_back(stretch.begin(), above);
    unsearched.emplace_back(above, stretch.end());
  }
  std::ranges::sort(cuts);
  return cuts;
}

}  // namespace

std::vector<std::size_t> find_bands(std::span<const double> values, const BandRule& rule) {
  const std::vector<double> logarithms = logarithms_of(values);
  std::vector<double> sorted = logarithms;
  std::ranges::sort(sorted);
  const std::vector<double> cuts = find_cuts(sorted, rule);

  std::vector<std::size_t> bands;
  bands.reserve(values.size());
  for (const double logarithm : logarithms) {
    bands.push_back(static_cast<std::size_t>(std::ranges::upper_bound(cuts, logarithm) - cuts.begin()));
  }
  return bands;
}

double median(std::vector<double> values) {
  if (values.empty()) return 0;
  const auto middle = values.begin() + std::ssize(values) / 2;
  std::ranges::nth_element(values, middle);
  if (values.size() % 2 == 1) return *middle;
  return std::midpoint(*std::max_element(values.begin(), middle), *middle);
}

double relative_spread(std::span<const double> values) {
  constexpr double kDeviationPerMad = 1.4826;
  std::vector<double> deviations = logarithms_of(values);
  const double centre = median(deviations);
  for (double& deviation : deviations) deviation = std::abs(deviation - centre);
  return kDeviationPerMad * median(std::move(deviations));
}

bool is_stray_minority(std::size_t few, std::size_t many) {
  constexpr std::size_t kHandful = 8;
  if (few == 1) return many > 1;
  return few * (few < kHandful ? 10 : 33) <= many;
}

}  // namespace skelcast::clustering
