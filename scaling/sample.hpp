// Measurements in the form that every method learns from: one point for each setting of the parameters.
#pragma once

#include <array>
#include <cstddef>
#include <span>
#include <vector>

#include "scaling/scaling.hpp"

namespace skelcast::scaling {

/// The values of the parameters that vary; the rest of the array is zero.
using Coordinates = std::array<double, kMaxParameters>;

inline constexpr std::size_t kPartCount = 3;

struct Point {
  Coordinates at{};
  /// The mean of its runs.
  double value = 0;
  /// What its errors are measured against: the value itself, but never zero.
  double scale = 1;
  /// Compute, communication and I/O.
  std::array<double, kPartCount> parts{};
};

/// Maps a parameter to a line on which one unit is a doubling, or the measured range where there are
/// values that are not positive.
struct Axis {
  double least = 0;
  double most = 0;

  [[nodiscard]] bool logarithmic() const { return least > 0; }
  [[nodiscard]] double position(double value) const;
};

struct Sample {
  std::vector<Axis> axes;
  /// Sorted by their coordinates.
  std::vector<Point> points;
  bool has_parts = false;
  /// Of the relative differences between runs at one point. Zero without repeats.
  double run_variance = 0;
  /// What that leaves in a point's mean. No fit is credited with a smaller error.
  double mean_variance = 0;
  std::size_t outlying_runs = 0;

  [[nodiscard]] Sample without(std::span<const std::size_t> sorted_indices) const;
  /// At most `count` points, spread evenly, for the methods whose cost grows faster than the points.
  [[nodiscard]] Sample thinned(std::size_t count) const;
  [[nodiscard]] bool all_positive() const;
  /// From `at` to the nearest point, in the units of the axes.
  [[nodiscard]] double distance_to(const Coordinates& at) const;
};

/// `varying` lists the parameters to keep. A run far from the other runs at its point is set aside.
[[nodiscard]] Sample sample_of(const Measurements& measurements, std::span<const std::size_t> varying);

}  // namespace skelcast::scaling
