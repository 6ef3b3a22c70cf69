// What the two measurement formats share: numbered lines, and numbers as people write them.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "estimator/scaling/measurement_file.hpp"

namespace skelcast::estimator::scaling {

/// Never blank.
struct TextLine {
  std::size_t number = 0;
  std::string_view text;

  [[noreturn]] void fail(std::string_view cause) const;
  /// The finite number that `word` spells, or else a failure that names it.
  [[nodiscard]] double number_in(std::string_view word) const;
};

/// A decimal number, NaN and infinity included, or a duration as `[D-]HH:MM:SS`.
[[nodiscard]] std::optional<double> spelt_number(std::string_view word);

[[nodiscard]] MeasurementFile read_extra_p(std::span<const TextLine> lines, const Selection& selection);
[[nodiscard]] MeasurementFile read_csv(std::span<const TextLine> lines, const Selection& selection);

}  // namespace skelcast::estimator::scaling
