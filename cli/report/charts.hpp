// The report's two plots, as inline SVG that takes its colours from the page's style sheet.
#pragma once

#include <cstdint>
#include <span>
#include <string>

namespace skelcast::cli::report {

/// One completed job. Times are seconds.
struct Point {
  std::uint32_t job = 0;
  /// probe, model or history, which is also its CSS class.
  std::string source;
  double predicted = 0;
  double low = 0;
  double high = 0;
  double elapsed = 0;
  /// The predicted probability of a run no longer than this one.
  double quantile = 0;
};

/// Predicted against actual, on logarithmic axes. `points` must not be empty.
[[nodiscard]] std::string scatter_chart(std::span<const Point> points);

/// For each stated probability, the share of jobs that ended within that bound.
[[nodiscard]] std::string coverage_chart(std::span<const Point> points);

}  // namespace skelcast::cli::report
