// Finds the header of an accounting table, and reads quoted and bare rows.
#include "simulator/log/table.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <boost/algorithm/string/predicate.hpp>
#include <stdexcept>

#include "core/fields.hpp"
#include "simulator/log/fields.hpp"
#include "simulator/log/formats.hpp"

namespace skelcast::simulator::log {
namespace {

constexpr std::size_t kMaxLinesBeforeHeader = 50;
constexpr std::size_t kMaxColumns = 256;
constexpr std::size_t kMaxLinesInRow = 200;
constexpr std::size_t kMaxRowBytes = std::size_t{1} << 20U;
constexpr std::size_t kMaxRepairSteps = 100'000;

bool names_someone(const Column& column) {
  return column.meaning == Meaning::user || column.meaning == Meaning::partition;
}

/// Every way to give the surplus pieces of a row to its free-text columns.
class Readings {
 public:
  Readings(std::span<const Column> columns, const Row& pieces, std::string_view separator)
      : columns_(columns), pieces_(pieces), separator_(separator) {
    extend(0);
  }

  [[nodiscard]] std::vector<Row> take() && { return std::move(found_); }

 private:
  // NOLINTNEXTLINE(misc-no-recursion): one level for each column, of at most kMaxColumns.
  void extend(std::size_t piece) {
    if (row_.size() == columns_.size()) {
      if (piece == pieces_.size()) found_.push_back(row_);
      return;
    }
    const Column& column = columns_[row_.size()];
    const std::size_t last_piece = pieces_.size() - (columns_.size() - row_.size());
    row_.push_back(pieces_[piece]);
    while (++steps_ < kMaxRepairSteps && found_.size() < kMaxColumns && column.admits(row_.back())) {
      extend(piece + 1);
      if (!column.holds_free_text() || piece == last_piece) break;
      row_.back().append(separator_).append(pieces_[++piece]);
    }
    row_.pop_back();
  }

  std::span<const Column> columns_;
  const Row& pieces_;
  std::string_view separator_;
  Row row_;
  std::vector<Row> found_;
  std::size_t steps_ = 0;
};

}  // namespace

std::optional<Table> Table::find(std::span<const std::string_view> lines) {
  const auto has_submit = [](const std::optional<Table>& table) {
    return table && !positions_of(Meaning::submit, table->columns_).empty();
  };
  // A title or the sacct command can name columns too, so the header is the last such line above the rows.
  std::optional<Table> found;
  for (std::size_t line = 0; line < std::min(lines.size(), kMaxLinesBeforeHeader); ++line) {
    std::optional<Table> table = headed_by(lines, line);
    if (has_submit(found) && !has_submit(table) && !found->is_filler(lines[line])) break;
    if (has_submit(table) || !found) found = std::move(table);
  }
  if (found) found->read_units();
  return found;
}

std::optional<Table> Table::headed_by(std::span<const std::string_view> lines, std::size_t line) {
  constexpr std::ptrdiff_t kFewestKnownTitles = 3;
  const auto known = [](const Column& column) { return column.meaning != Meaning::unused; };
  if (lines[line].size() > kMaxRowBytes) return std::nullopt;
  for (Layout& layout : possible_layouts(lines[line], line + 1 < lines.size() ? lines[line + 1] : "")) {
    if (layout.split(lines[line]).size() > kMaxColumns) continue;
    Table table(lines, line, std::move(layout));
    if (std::ranges::count_if(table.columns_, known) >= kFewestKnownTitles) return table;
  }
  return std::nullopt;
}

Table::Table(std::span<const std::string_view> lines, std::size_t header_line, Layout layout)
    : lines_(lines), header_line_(header_line), next_line_(header_line + 1), layout_(std::move(layout)) {
  for (const std::string& title : split(lines[header_line])) columns_.push_back(column_titled(title));
}

/// Every job has digits, so a full row without any below the header holds units.
void Table::read_units() {
  if (next_line_ == lines_.size() || lines_[next_line_].find_first_of("0123456789") != std::string_view::npos)
    return;
  const Row units = split(lines_[next_line_]);
  if (units.size() != columns_.size()) return;
  for (std::size_t column = 0; column < units.size(); ++column) {
    if (const auto unit = unit_named(units[column])) columns_[column].bare_unit = unit;
  }
  ++next_line_;
}

std::optional<Row> Table::next_row() {
  for (; next_line_ < lines_.size(); ++next_line_) {
    if (lines_[next_line_] == lines_[header_line_]) ++joins_;
    if (is_filler(lines_[next_line_])) continue;
    if (!is_total(lines_[next_line_])) break;
    ++totals_;
  }
  if (next_line_ == lines_.size()) return std::nullopt;
  row_line_ = next_line_;
  if (!has_fixed_widths()) return layout_.quoted ? read_quoted_row() : read_bare_row();
  Row fields = split(lines_[next_line_++]);
  if (!is_whole(fields)) refuse(fields);
  return fields;
}

/// Blank rows, rules, comments, and the header again where two dumps were joined.
bool Table::is_filler(std::string_view line) const {
  const bool is_comment =
      line.starts_with('#') && (has_fixed_widths() || line.find(layout_.separator) == std::string_view::npos);
  return is_comment || line == lines_[header_line_] ||
         line.find_first_not_of(layout_.separator + " \t-=") == std::string_view::npos;
}

/// A job may be named "total" too, but then it has a submit time.
bool Table::is_total(std::string_view line) const {
  constexpr std::array<std::string_view, 7> kLabels{"total", "totals",  "grandtotal", "subtotal",
                                                    "sum",   "average", "mean"};
  const Row fields = split(line);
  const auto is_time = [](const std::string& field) {
    return field.find(':') != std::string::npos && parse_time(field);
  };
  const auto is_label = [&](const std::string& field) {
    return std::ranges::find(kLabels, fold_word(field)) != kLabels.end() ||
           boost::istarts_with(field, "total ");
  };
  const auto is_submitted = [&](std::size_t column) {
    return column < fields.size() && parse_time(fields[column]);
  };
  return fields.size() > 1 && std::ranges::any_of(fields, is_label) &&
         std::ranges::none_of(fields, is_time) &&
         std::ranges::none_of(positions_of(Meaning::submit, columns_), is_submitted);
}

bool Table::is_whole(const Row& fields) const {
  const auto admits = [](const Column& column, const std::string& field) { return column.admits(field); };
  return std::ranges::equal(columns_, fields, admits);
}

/// The rest of a broken name can look like a whole row, but then it has no number where the job id goes.
bool Table::is_job_of_its_own(std::string_view line) const {
  const Row fields = split(line);
  const auto is_numbered = [&](std::size_t column) {
    return fields[column].find_first_of("0123456789") == 0;
  };
  return is_whole(fields) && std::ranges::all_of(positions_of(Meaning::job_id, columns_), is_numbered);
}

/// Tells the next job, even a damaged one, from more text of the last field.
bool Table::starts_a_row(std::string_view line) const {
  const Row fields = split(line);
  const auto is_time = [](const std::string& field) { return parse_time(field).has_value(); };
  return fields.size() >= columns_.size() || is_total(line) ||
         (fields.size() > 1 && std::ranges::any_of(fields, is_time));
}

Row Table::read_quoted_row() {
  std::string text(lines_[next_line_++]);
  while (core::split_fields(text, layout_.separator.front()).quote_is_open) {
    if (next_line_ == lines_.size() || next_line_ - row_line_ == kMaxLinesInRow ||
        text.size() >= kMaxRowBytes || is_job_of_its_own(lines_[next_line_])) {
      throw std::runtime_error(
          fmt::format("line {}: a quote is never closed; close or double it", row_line_ + 1));
    }
    text.append("\n").append(lines_[next_line_++]);
  }
  Row fields = split(text);
  if (fields.size() > columns_.size() && layout_.separator == ",") fields = with_lists_rejoined(fields);
  // Spreadsheets add and drop empty cells at the end of a row.
  while (fields.size() > columns_.size() && fields.back().empty()) fields.pop_back();
  while (fields.size() < columns_.size() && columns_[fields.size()].title.empty()) fields.emplace_back();
  if (!is_whole(fields)) refuse(fields);
  return fields;
}

Row Table::read_bare_row() {
  std::string text(lines_[next_line_++]);
  const auto may_take_line = [&] {
    return next_line_ < lines_.size() && next_line_ - row_line_ < kMaxLinesInRow &&
           text.size() < kMaxRowBytes;
  };
  std::optional<Row> row = repair(split(text));
  while (!row && may_take_line()) {
    // A cut-off row must not swallow the next job, unless it is only the first line of a leading name.
    const bool has_fields = text.find(layout_.separator) != std::string::npos;
    if (has_fields && is_job_of_its_own(lines_[next_line_])) break;
    text.append("\n").append(lines_[next_line_++]);
    row = repair(split(text));
  }
  if (!row) refuse(split(lines_[row_line_]));
  while (columns_.back().holds_free_text() && may_take_line() && !starts_a_row(lines_[next_line_])) {
    const std::string_view line = lines_[next_line_++];
    if (!is_filler(line)) row->back().append("\n").append(line);
  }
  return std::move(*row);
}

std::optional<Row> Table::repair(const Row& pieces) {
  if (is_whole(pieces)) return pieces;
  if (pieces.size() <= columns_.size()) return std::nullopt;
  std::vector<Row> readings = Readings(columns_, pieces, layout_.separator).take();
  if (readings.empty()) return std::nullopt;

  // With a user's name between two free texts, the right reading names someone whom other rows name.
  const auto& known_names = names_in_whole_rows();
  const auto familiarity = [&](const Row& reading) {
    int known = 0;
    for (std::size_t column = 0; column < columns_.size(); ++column) {
      if (names_someone(columns_[column]) && known_names.contains(reading[column])) ++known;
    }
    return known;
  };
  const Row& best = *std::ranges::max_element(readings, {}, familiarity);
  for (const Row& rival : readings) {
    if (familiarity(rival) < familiarity(best)) continue;
    for (std::size_t column = 0; column < columns_.size(); ++column) {
      const bool is_text = columns_[column].holds_free_text() || columns_[column].meaning == Meaning::unused;
      if (is_text || rival[column] == best[column]) continue;
      throw std::runtime_error(fmt::format(
          "line {}: a field holds a '{}', so {} could be {} or {}; dump the log with JobName as its only "
          "free text",
          row_line_ + 1, layout_.separator, columns_[column].title, excerpt(best[column]),
          excerpt(rival[column])));
    }
  }
  return best;
}

const std::unordered_set<std::string>& Table::names_in_whole_rows() {
  if (names_in_whole_rows_) return *names_in_whole_rows_;
  auto& names = names_in_whole_rows_.emplace();
  for (const std::string_view line : lines_.subspan(header_line_ + 1)) {
    const Row fields = split(line);
    if (fields.size() != columns_.size()) continue;
    for (std::size_t column = 0; column < columns_.size(); ++column) {
      if (names_someone(columns_[column]) && !fields[column].empty()) names.insert(fields[column]);
    }
  }
  return names;
}

void Table::refuse(const Row& fields) const {
  if (fields.size() == columns_.size()) check_row(columns_, fields, fmt::format("line {}", row_line_ + 1));
  throw std::runtime_error(fmt::format(
      "line {}: {} fields under a header of {}; {}mend or remove the line {}", row_line_ + 1, fields.size(),
      columns_.size(),
      layout_.quoted && fields.size() > columns_.size() ? "quote a field that holds the separator, or " : "",
      excerpt(lines_[row_line_])));
}

}  // namespace skelcast::simulator::log
