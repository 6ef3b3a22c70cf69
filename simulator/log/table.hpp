// Splits an accounting table into rows with one valid field for each column.
//
// CSV quotes its awkward fields. `sacct -P` does not: a job name or a submit line may hold a bare `|`
// or a line break. Such a row is repaired by finding the one way to read it in which every time,
// duration and count lands in a column of its kind.
#pragma once

#include <cstddef>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <unordered_set>
#include <vector>

#include "simulator/log/columns.hpp"
#include "simulator/log/layout.hpp"

namespace skelcast::simulator::log {

class Table {
 public:
  /// Looks for a header among the first lines, past any title. `lines` must outlive the table.
  [[nodiscard]] static std::optional<Table> find(std::span<const std::string_view> lines);

  [[nodiscard]] const std::vector<Column>& columns() const { return columns_; }

  /// Returns nothing after the last row. Throws, naming the line, for a row that cannot be read.
  [[nodiscard]] std::optional<Row> next_row();

  /// How often the header has come again so far, as it does where dumps were joined.
  [[nodiscard]] std::size_t joins() const { return joins_; }
  [[nodiscard]] std::size_t totals() const { return totals_; }
  [[nodiscard]] bool has_fixed_widths() const { return !layout_.starts.empty(); }

 private:
  Table(std::span<const std::string_view> lines, std::size_t header_line, Layout layout);

  [[nodiscard]] static std::optional<Table> headed_by(std::span<const std::string_view> lines,
                                                      std::size_t line);

  [[nodiscard]] Row split(std::string_view text) const { return layout_.split(text); }
  void read_units();
  [[nodiscard]] bool is_total(std::string_view line) const;
  [[nodiscard]] bool is_filler(std::string_view line) const;
  [[nodiscard]] bool is_whole(const Row& fields) const;
  [[nodiscard]] bool is_job_of_its_own(std::string_view line) const;
  [[nodiscard]] bool starts_a_row(std::string_view line) const;
  [[nodiscard]] Row read_quoted_row();
  [[nodiscard]] Row read_bare_row();
  [[nodiscard]] std::optional<Row> repair(const Row& pieces);
  [[nodiscard]] const std::unordered_set<std::string>& names_in_whole_rows();
  [[noreturn]] void refuse(const Row& fields) const;

  std::span<const std::string_view> lines_;
  std::size_t header_line_;
  std::size_t next_line_;
  std::size_t row_line_ = 0;  ///< Where the current row began.
  std::size_t joins_ = 0;
  std::size_t totals_ = 0;
  Layout layout_;
  std::vector<Column> columns_;
  std::optional<std::unordered_set<std::string>> names_in_whole_rows_;
};

}  // namespace skelcast::simulator::log
