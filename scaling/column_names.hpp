// What the name of a column of measurements says about its role.
#pragma once

#include <initializer_list>
#include <string>
#include <string_view>

namespace skelcast::scaling {

using Names = std::initializer_list<std::string_view>;

/// Compares in any case, and without a unit such as " (s)" or "_sec".
[[nodiscard]] bool is_named(const std::string& name, Names names);

[[nodiscard]] bool names_a_time(const std::string& name);

/// Such as `rep` or `JobID`, and a column without a name.
[[nodiscard]] bool names_a_counter(const std::string& name);

/// One of several repeats side by side, such as `run2` or `Trial 3`.
[[nodiscard]] bool names_a_repeat(const std::string& name);

/// From the best column to fit to the worst.
enum class ColumnRole : unsigned char {
  time,
  extreme_time,  ///< `time_max`
  average,       ///< `mean`
  other,
  derived,  ///< `speedup`, `CPUTime`, `max`
  spread,   ///< `time_std`
};

[[nodiscard]] ColumnRole role_of(const std::string& name);

/// Whether the column is an outcome of the run, and so never a parameter. `max_iterations` is not one.
[[nodiscard]] bool names_a_result(const std::string& name);

}  // namespace skelcast::scaling
