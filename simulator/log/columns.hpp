// What the columns of an accounting table mean, under sacct's names and those of common CSV exports.
#pragma once

#include <chrono>
#include <cstddef>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace skelcast::simulator::log {

enum class Meaning {
  job_id,
  user,
  name,
  partition,
  account,
  directory,
  submit,
  eligible,
  start,
  end,
  elapsed,
  limit,
  cpus,
  nodes,
  gpus,
  tres,
  state,
  cluster,
  free_text,  ///< Unused, but typed by users, so it may hold the separator or a line break.
  unused,
};

struct Column {
  std::string title;
  Meaning meaning = Meaning::unused;
  /// Among columns of one meaning, the lowest that has a value is read.
  std::size_t preference = 0;
  /// What a bare number counts, in a column of durations.
  std::optional<std::chrono::seconds> bare_unit;

  [[nodiscard]] bool holds_free_text() const {
    return meaning == Meaning::name || meaning == Meaning::directory || meaning == Meaning::free_text;
  }

  /// Whether `field` can be a value of this column.
  [[nodiscard]] bool admits(std::string_view field) const;

  /// What the column's values look like, to finish the sentence "expected ...".
  [[nodiscard]] std::string_view expectation() const;
};

/// The length of a unit of time such as `min` or `[s]`.
[[nodiscard]] std::optional<std::chrono::seconds> unit_named(std::string_view name);

[[nodiscard]] Column column_titled(std::string_view title);

/// The positions of the columns with `meaning`, most preferred first.
[[nodiscard]] std::vector<std::size_t> positions_of(Meaning meaning, std::span<const Column> columns);

}  // namespace skelcast::simulator::log
