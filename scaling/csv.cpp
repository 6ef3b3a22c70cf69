// A table with one run a row, as a script or a spreadsheet saves it.
#include <fmt/format.h>

#include <algorithm>
#include <boost/algorithm/string/classification.hpp>
#include <boost/algorithm/string/predicate.hpp>
#include <boost/algorithm/string/trim.hpp>
#include <stdexcept>
#include <utility>

#include "core/fields.hpp"
#include "scaling/column_names.hpp"
#include "scaling/table_rows.hpp"
#include "scaling/text_lines.hpp"

namespace skelcast::scaling {
namespace {

constexpr std::size_t kMaxColumns = 64;

Cells cells_of(const TextLine& line, char separator) {
  const std::string_view text = line.is_comment() ? line.text.substr(line.text.find('#') + 1) : line.text;
  Cells cells;
  for (const std::string& cell : core::split_fields(text, separator).values) {
    if (separator != ' ' || !cell.empty()) cells.push_back(boost::trim_copy(cell));
    if (cells.size() > kMaxColumns) line.fail(fmt::format("there are more than {} columns", kMaxColumns));
  }
  while (!cells.empty() && cells.back().empty()) cells.pop_back();
  return cells;
}

/// Where commas do not separate the cells, they are decimal commas.
std::string with_decimal_point(std::string cell, char separator) {
  if (separator != ',') std::ranges::replace(cell, ',', '.');
  return cell;
}

bool starts_like_a_number(const std::string& cell) {
  return spelt_number(cell) || (cell.find_first_of("0123456789") <= 1 &&
                                cell.find_first_not_of("0123456789+-.,' ") == std::string::npos);
}

class CsvTable {
 public:
  CsvTable(std::span<const TextLine> lines, char separator) : separator_(separator) {
    const Opening opening = find_opening(lines);
    read_header(opening.header, cells_of(*opening.first_row, separator_).size());
    for (const TextLine& line : std::span{opening.first_row, std::to_address(lines.end())}) {
      if (line.is_comment()) continue;
      Cells cells = cells_of(line, separator_);
      if (cells.size() > header_.size()) {
        line.fail(fmt::format("there are {} cells under {} names; quote any cell that holds '{}'",
                              cells.size(), header_.size(), separator_));
      }
      if (cells == header_) continue;
      cells.resize(header_.size());
      rows_.push_back({&line, std::move(cells)});
    }
    notes_ = keep_only_runs(header_, rows_);
    if (rows_.empty()) throw std::runtime_error("none of its jobs completed; give runs that did");
    check_decimal_marks();
  }

  [[nodiscard]] MeasurementFile measurements(const Selection& selection) const {
    const std::vector<std::size_t> repeats = measured_columns(selection);
    const std::size_t measured = repeats.front();
    const std::array parts = {find({"compute", "computation"}), find({"communication", "comm", "mpi"}),
                              find({"io", "i/o"})};
    const bool has_parts = parts[0] && parts[1] && std::ranges::find(parts, measured) == parts.end();

    MeasurementFile file{{}, header_[measured], notes_};
    if (repeats.size() > 1) {
      file.notes.push_back(
          fmt::format("{} columns from '{:.40}' on are taken for repeats", repeats.size(), file.metric));
    } else if (selection.metric.empty() && !names_a_time(file.metric)) {
      file.notes.push_back(
          fmt::format("column '{:.40}' is taken for the measurement; --metric names another", file.metric));
    }
    std::vector<std::size_t> parameters;
    parameters.reserve(header_.size());
    for (const std::string& name : selection.parameters) parameters.push_back(column_named(name));
    for (std::size_t column = 0; column < header_.size() && selection.parameters.empty(); ++column) {
      if (std::ranges::find(repeats, column) != repeats.end() ||
          (has_parts && std::ranges::find(parts, column) != parts.end()))
        continue;
      if (holds_a_parameter(column)) {
        parameters.push_back(column);
      } else if (!header_[column].empty()) {
        file.notes.push_back(fmt::format("column '{:.40}' is not taken for a parameter", header_[column]));
      }
    }
    for (const std::size_t column : parameters) file.measurements.parameters.push_back(header_[column]);

    for (const Row& row : rows_) {
      const auto number = [&](std::size_t column) {
        return row.line->number_in(with_decimal_point(row.cells[column], separator_));
      };
      const auto part = [&](std::size_t i) { return core::Seconds{parts[i] ? number(*parts[i]) : 0}; };
      Measurement run;
      for (const std::size_t column : parameters) run.at.push_back(number(column));
      if (has_parts) run.parts = core::TimeParts{part(0), part(1), part(2)};
      for (const std::size_t column : repeats) {
        if (column != measured && row.cells[column].empty()) continue;
        run.value = number(column);
        file.measurements.runs.push_back(run);
      }
    }
    return file;
  }

 private:
  using Row = TableRow;

  struct Opening {
    const TextLine* header;  ///< Or a title, or null.
    const TextLine* first_row;
  };

  [[nodiscard]] Opening find_opening(std::span<const TextLine> lines) const {
    const TextLine* above = nullptr;
    const TextLine* two_above = nullptr;
    for (const TextLine& line : lines) {
      if (line.is_comment() && above != nullptr && !above->is_comment()) continue;
      const Cells cells = line.is_comment() ? Cells{} : cells_of(line, separator_);
      const auto numbers = std::ranges::count_if(cells, starts_like_a_number);
      // A row that starts with a number is data even when the rest of it is broken.
      const bool is_data = separator_ == ' '
                               ? numbers >= std::max<std::ptrdiff_t>(2, std::ssize(cells) - 1)
                               : numbers >= 2 || (above != nullptr && numbers == 1 && spelt_number(cells[0]));
      if (is_data)
        return two_above != nullptr ? choose_header(*two_above, *above, line) : Opening{above, &line};
      two_above = std::exchange(above, &line);
    }
    throw std::runtime_error("it is neither Extra-P text nor a table with two columns of numbers");
  }

  /// The line just above the data is its header, unless it is a broken row or a row of units.
  [[nodiscard]] Opening choose_header(const TextLine& upper, const TextLine& lower,
                                      const TextLine& data) const {
    const Cells upper_cells = cells_of(upper, separator_);
    const Cells lower_cells = cells_of(lower, separator_);
    const bool could_be_header =
        upper_cells.size() == cells_of(data, separator_).size() && !lower.is_comment();
    if (could_be_header && std::ranges::any_of(lower_cells, starts_like_a_number)) return {&upper, &lower};
    const auto is_unit = [](const std::string& cell) {
      const std::string bare = boost::trim_copy_if(cell, boost::is_any_of("[()]"));
      return is_named(bare,
                      {"s", "sec", "secs", "seconds", "ms", "min", "minutes", "h", "hours", "hh:mm:ss", "-"});
    };
    const bool has_units =
        could_be_header && std::ranges::any_of(upper_cells, names_a_time) &&
        lower_cells.size() == upper_cells.size() &&
        std::ranges::equal(upper_cells, lower_cells, [&](const auto& name, const auto& unit) {
          return !names_a_time(name) || is_unit(unit);
        });
    return {has_units ? &upper : &lower, &data};
  }

  /// Without a header, the columns are x, y, z and so on, and the last is the measurement.
  void read_header(const TextLine* above, std::size_t width) {
    if (above != nullptr) header_ = cells_of(*above, separator_);
    const bool title = above != nullptr && header_.size() != width &&
                       (header_.size() == 1 || above->is_comment() || separator_ == ' ');
    if (above == nullptr || title) {
      header_.clear();
      for (std::size_t i = 0; i + 1 < width; ++i)
        header_.push_back(i < 3 ? std::string(1, "xyz"[i]) : fmt::format("x{}", i + 1));
      header_.emplace_back("value");
      return;
    }
    for (auto name = header_.begin(); name != header_.end(); ++name) {
      if (!name->empty() && std::find(header_.begin(), name, *name) != name) {
        above->fail(fmt::format("two columns are named '{:.40}'", *name));
      }
    }
  }

  /// A mark before exactly three digits may group thousands. It is taken for a decimal point unless the table
  /// has commas in its numbers too, and for a decimal comma only if another number shows that it is one.
  void check_decimal_marks() const {
    std::optional<std::pair<const TextLine*, std::string>> doubtful;
    bool commas = false;
    bool points = false;
    bool surely_decimal = false;
    for (const Row& row : rows_) {
      for (const std::string& cell : row.cells) {
        const std::size_t mark = cell.find_first_of(".,");
        if (mark == std::string::npos || !spelt_number(with_decimal_point(cell, separator_))) continue;
        const bool may_group = cell.size() - mark == 4 && mark <= 3 && !cell.starts_with('0');
        (cell[mark] == ',' ? commas : points) = true;
        surely_decimal |= cell[mark] == ',' && !may_group;
        if (may_group && !doubtful) doubtful = {row.line, cell};
      }
    }
    if (doubtful && commas && (points || !surely_decimal)) {
      doubtful->first->fail(
          fmt::format("'{:.40}' is ambiguous; save the numbers with a decimal point and no "
                      "thousands separators",
                      doubtful->second));
    }
  }

  [[nodiscard]] std::optional<std::size_t> find(Names names) const {
    const auto found =
        std::ranges::find_if(header_, [&](const std::string& name) { return is_named(name, names); });
    return found == header_.end() ? std::nullopt : std::optional<std::size_t>(found - header_.begin());
  }

  [[nodiscard]] std::size_t column_named(const std::string& wanted) const {
    const auto found =
        std::ranges::find_if(header_, [&](const std::string& name) { return boost::iequals(name, wanted); });
    if (found != header_.end()) return found - header_.begin();
    throw std::runtime_error(fmt::format("it has no column '{}', only {}", wanted, fmt::join(header_, ", ")));
  }

  [[nodiscard]] bool is_numeric(std::size_t column) const {
    return std::ranges::any_of(rows_,
                               [&](const Row& row) { return starts_like_a_number(row.cells[column]); });
  }

  [[nodiscard]] bool holds_a_parameter(std::size_t column) const {
    const std::string& name = header_[column];
    return !names_a_counter(name) && !names_a_result(name) && !names_a_repeat(name) && is_numeric(column);
  }

  /// Repeats side by side, or else the last of the columns of numbers whose role is best. Never empty.
  [[nodiscard]] std::vector<std::size_t> measured_columns(const Selection& selection) const {
    if (!selection.metric.empty()) return {column_named(selection.metric)};
    std::vector<std::size_t> repeats;
    std::vector<std::size_t> numeric;
    for (std::size_t column = 0; column < header_.size(); ++column) {
      // An empty column of times is still the measurement, whose lack is then reported.
      const auto is_empty = [&](const Row& row) { return row.cells[column].empty(); };
      const bool lacks_times = numeric.size() == 1 && column + 1 == header_.size() &&
                               names_a_time(header_[column]) && std::ranges::all_of(rows_, is_empty);
      if (!is_numeric(column) && !lacks_times) continue;
      numeric.push_back(column);
      if (names_a_repeat(header_[column])) repeats.push_back(column);
    }
    if (repeats.size() > 1) return repeats;
    if (numeric.empty()) return {0};
    const auto role = [&](std::size_t column) { return role_of(header_[column]); };
    const std::size_t best = *std::ranges::min_element(numeric.rbegin(), numeric.rend(), {}, role);
    // In `ranks,speedup` the only plain column is the parameter.
    const auto is_parameter = [&](std::size_t column) { return column != best && holds_a_parameter(column); };
    if (role(best) != ColumnRole::other || best == numeric.back() ||
        std::ranges::any_of(numeric, is_parameter))
      return {best};
    if (numeric.size() > 1) std::erase(numeric, best);
    return {*std::ranges::min_element(numeric.rbegin(), numeric.rend(), {}, role)};
  }

  char separator_;
  Cells header_;
  std::vector<Row> rows_;
  std::vector<std::string> notes_;
};

}  // namespace

char separator_of(std::span<const TextLine> lines) {
  if (std::ranges::all_of(lines, &TextLine::is_comment)) throw std::runtime_error("it has only comments");
  constexpr std::size_t kLinesToTry = 100;
  const auto numbers_cut_by = [&](char separator) {
    const auto is_number = [&](const std::string& cell) {
      return spelt_number(with_decimal_point(boost::trim_copy(cell), separator)).has_value();
    };
    std::ptrdiff_t numbers = 0;
    for (const TextLine& line : lines.last(std::min(lines.size(), kLinesToTry))) {
      const Cells cells = core::split_fields(line.text, separator).values;
      if (!line.is_comment() && cells.size() > 1) numbers += std::ranges::count_if(cells, is_number);
    }
    return numbers;
  };
  constexpr std::string_view kSeparators = ";\t|, ";
  return *std::ranges::max_element(kSeparators, {}, numbers_cut_by);
}

MeasurementFile read_csv(std::span<const TextLine> lines, char separator, const Selection& selection) {
  return CsvTable(lines, separator).measurements(selection);
}

}  // namespace skelcast::scaling
