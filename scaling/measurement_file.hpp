// Reads measurements from Extra-P's text format or from CSV, telling the two apart by their content.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#include "scaling/scaling.hpp"

namespace skelcast::scaling {

inline constexpr std::size_t kMaxMeasurementFileBytes = 16 * 1024 * 1024;

/// Which measurements to take from a file that holds several kinds. Names match in any case; empty means
/// that the file must leave no doubt.
struct Selection {
  /// An Extra-P region.
  std::string region;
  /// An Extra-P metric, or the CSV column that was measured.
  std::string metric;
  /// The CSV columns that are parameters.
  std::vector<std::string> parameters;
};

struct MeasurementFile {
  Measurements measurements;
  std::string metric;
  /// What was passed over, such as a column of text.
  std::vector<std::string> notes;
};

/// Throws std::runtime_error, naming the line and the cause.
[[nodiscard]] MeasurementFile read_measurements(std::string_view text, const Selection& selection = {});

}  // namespace skelcast::scaling
