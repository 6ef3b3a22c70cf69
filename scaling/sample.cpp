#include "scaling/sample.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <map>

namespace skelcast::scaling {
namespace {

using Runs = std::vector<const Measurement*>;

double middle_of(std::vector<double> values) {
  std::ranges::sort(values);
  return (values[(values.size() - 1) / 2] + values[values.size() / 2]) / 2;
}

/// Two runs cannot outvote each other, so it takes three.
std::size_t drop_outlying_runs(Runs& runs) {
  constexpr double kDeviationsAllowed = 8;
  constexpr double kShareAllowed = 0.25;
  if (runs.size() < 3) return 0;
  std::vector<double> values;
  for (const Measurement* run : runs) values.push_back(run->value);
  const double median = middle_of(values);
  for (double& value : values) value = std::abs(value - median);
  const double allowed = std::max(kDeviationsAllowed * middle_of(values), kShareAllowed * median);
  return std::erase_if(runs, [&](const Measurement* run) { return std::abs(run->value - median) > allowed; });
}

Point mean_of_runs(const Coordinates& at, const Runs& runs) {
  Point point{.at = at};
  const auto count = static_cast<double>(runs.size());
  for (const Measurement* run : runs) {
    point.value += run->value / count;
    const core::TimeParts parts = run->parts.value_or(core::TimeParts{});
    point.parts[0] += parts.compute.count() / count;
    point.parts[1] += parts.communication.count() / count;
    point.parts[2] += parts.io.count() / count;
  }
  return point;
}

/// A value of zero is measured against the smallest value that is not.
void set_scales(std::vector<Point>& points) {
  double smallest = std::numeric_limits<double>::max();
  for (const Point& point : points) {
    if (point.value > 0) smallest = std::min(smallest, point.value);
  }
  for (Point& point : points) point.scale = std::max(point.value, smallest);
}

}  // namespace

double Axis::position(double value) const {
  return logarithmic() ? std::log2(value) : (value - least) / (most - least);
}

Sample Sample::without(std::span<const std::size_t> sorted_indices) const {
  Sample rest = *this;
  rest.points.clear();
  for (std::size_t i = 0; i < points.size(); ++i) {
    if (!std::ranges::binary_search(sorted_indices, i)) rest.points.push_back(points[i]);
  }
  return rest;
}

Sample Sample::thinned(std::size_t count) const {
  Sample few = *this;
  if (points.size() <= count) return few;
  few.points.clear();
  for (std::size_t i = 0; i < count; ++i) few.points.push_back(points[i * (points.size() - 1) / (count - 1)]);
  return few;
}

bool Sample::all_positive() const {
  return std::ranges::all_of(points, [](const Point& point) { return point.value > 0; });
}

double Sample::distance_to(const Coordinates& at) const {
  double nearest = std::numeric_limits<double>::infinity();
  for (const Point& point : points) {
    double squares = 0;
    for (std::size_t d = 0; d < axes.size(); ++d) {
      squares += std::pow(axes[d].position(at[d]) - axes[d].position(point.at[d]), 2);
    }
    nearest = std::min(nearest, squares);
  }
  return std::sqrt(nearest);
}

Sample sample_of(const Measurements& measurements, std::span<const std::size_t> varying) {
  Sample sample;
  sample.has_parts = true;
  sample.axes.assign(varying.size(),
                     {std::numeric_limits<double>::max(), std::numeric_limits<double>::lowest()});
  std::map<Coordinates, Runs> runs_at;
  for (const Measurement& run : measurements.runs) {
    Coordinates at{};
    for (std::size_t d = 0; d < varying.size(); ++d) {
      at[d] = run.at[varying[d]];
      sample.axes[d] = {std::min(sample.axes[d].least, at[d]), std::max(sample.axes[d].most, at[d])};
    }
    runs_at[at].push_back(&run);
    sample.has_parts &= run.parts.has_value();
  }

  double squares = 0;
  double repeats = 0;
  double inverse_counts = 0;
  for (auto& [at, runs] : runs_at) {
    sample.outlying_runs += drop_outlying_runs(runs);
    const Point& point = sample.points.emplace_back(mean_of_runs(at, runs));
    for (const Measurement* run : runs)
      squares += point.value > 0 ? std::pow(run->value / point.value - 1, 2) : 0;
    repeats += static_cast<double>(runs.size() - 1);
    inverse_counts += 1 / static_cast<double>(runs.size());
  }
  set_scales(sample.points);
  if (repeats > 0) sample.run_variance = squares / repeats;
  sample.mean_variance = sample.run_variance * inverse_counts / static_cast<double>(sample.points.size());
  return sample;
}

}  // namespace skelcast::scaling
