// Finds the bands into which positive measurements fall, without being told how many there are.
// Only ratios matter, so everything is done on a logarithmic scale.
#pragma once

#include <cstddef>
#include <span>
#include <vector>

namespace skelcast::clustering {

/// Both are ratios between measurements.
struct BandRule {
  double resolution;  ///< Bands closer than this are one, however many values they hold.
  double clear_gap;   ///< An empty stretch this wide divides bands, however few values they hold.
};

/// Returns the band of each value, numbered from zero in ascending order. Between the two ratios of the rule,
/// bands are divided only by a dip in density that chance would not explain.
[[nodiscard]] std::vector<std::size_t> find_bands(std::span<const double> values, const BandRule& rule);

/// Zero for no values.
[[nodiscard]] double median(std::vector<double> values);

/// The standard deviation of the logarithms, from their median absolute deviation: 0.05 is about 5%.
[[nodiscard]] double relative_spread(std::span<const double> values);

/// Whether so few nodes beside so many twins are better explained as faults than as a kind of their own.
[[nodiscard]] bool is_stray_minority(std::size_t few, std::size_t many);

}  // namespace skelcast::clustering
