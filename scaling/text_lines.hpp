// What the two measurement formats share: numbered lines, and numbers as people write them.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "scaling/measurement_file.hpp"

namespace skelcast::scaling {

/// Never blank.
struct TextLine {
  std::size_t number = 0;
  std::string_view text;

  [[nodiscard]] bool is_comment() const;
  [[noreturn]] void fail(std::string_view cause) const;
  /// The finite number that `word` spells, or else a failure that names it.
  [[nodiscard]] double number_in(std::string_view word) const;
};

/// A decimal number, NaN and infinity included, or a duration as `[[D-]HH:]MM:SS` or `1m30.5s`.
[[nodiscard]] std::optional<double> spelt_number(std::string_view word);

[[nodiscard]] MeasurementFile read_extra_p(std::span<const TextLine> lines, const Selection& selection);

/// Of the usual separators, the one that cuts the most numbers out of the table's last lines.
[[nodiscard]] char separator_of(std::span<const TextLine> lines);
[[nodiscard]] MeasurementFile read_csv(std::span<const TextLine> lines, char separator,
                                       const Selection& selection);

}  // namespace skelcast::scaling
