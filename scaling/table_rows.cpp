#include "scaling/table_rows.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <set>

#include "scaling/column_names.hpp"

namespace skelcast::scaling {
namespace {

/// A label that earlier rows have too, as in a table of phases and their total for each size, marks a run.
bool is_labelled_summary(const TableRow& last, std::span<const TableRow> earlier) {
  for (std::size_t column = 0; column < last.cells.size(); ++column) {
    const std::string& cell = last.cells[column];
    const bool is_label = is_named(cell.substr(0, cell.find(':')),
                                   {"total", "totals", "grand", "sum", "average", "avg", "mean", "median"});
    if (is_label &&
        std::ranges::none_of(earlier, [&](const TableRow& row) { return row.cells[column] == cell; }))
      return true;
  }
  return false;
}

bool sums_the_others(const TableRow& last, std::span<const TableRow> earlier) {
  constexpr std::size_t kFewestTerms = 3;
  bool has_a_sum = false;
  for (std::size_t column = 0; column < last.cells.size() && earlier.size() >= kFewestTerms; ++column) {
    const std::optional<double> stated = spelt_number(last.cells[column]);
    if (!stated) continue;
    double sum = 0;
    for (const TableRow& row : earlier) sum += spelt_number(row.cells[column]).value_or(0);
    has_a_sum = std::abs(sum - *stated) < 1e-4 * std::abs(sum);
    if (!has_a_sum) return false;
  }
  return has_a_sum;
}

std::size_t remove_summaries(std::vector<TableRow>& rows) {
  constexpr std::size_t kMostSummaries = 10;
  std::size_t removed = 0;
  for (; rows.size() > 1 && removed < kMostSummaries; ++removed) {
    const auto earlier = std::span<const TableRow>(rows).first(rows.size() - 1);
    if (!is_labelled_summary(rows.back(), earlier) && !sums_the_others(rows.back(), earlier)) break;
    rows.pop_back();
  }
  return removed;
}

/// Steps whose job is not listed are kept, since they were chosen as the runs.
std::size_t remove_steps(std::vector<TableRow>& rows, std::size_t id_column) {
  std::set<std::string> ids;
  for (const TableRow& row : rows) ids.insert(row.cells[id_column]);
  return std::erase_if(rows, [&](const TableRow& row) {
    const std::string& id = row.cells[id_column];
    const std::size_t dot = id.find('.');
    return dot != std::string::npos && ids.contains(id.substr(0, dot));
  });
}

std::size_t remove_incomplete(std::vector<TableRow>& rows, std::size_t state_column) {
  return std::erase_if(rows, [&](const TableRow& row) {
    return is_named(row.cells[state_column], {"failed", "timeout", "cancelled", "cancelled+", "running",
                                              "pending", "node", "out", "preempted", "requeued"});
  });
}

}  // namespace

std::vector<std::string> keep_only_runs(const Cells& header, std::vector<TableRow>& rows) {
  std::vector<std::string> notes;
  const auto note = [&](std::size_t count, std::string_view kind) {
    if (count > 0) notes.push_back(fmt::format("rows left out as {}: {}", kind, count));
  };
  note(remove_summaries(rows), "totals or averages");
  for (std::size_t column = 0; column < header.size(); ++column) {
    if (is_named(header[column], {"jobid", "jobidraw"})) note(remove_steps(rows, column), "job steps");
  }
  for (std::size_t column = 0; column < header.size(); ++column) {
    if (is_named(header[column], {"state"}))
      note(remove_incomplete(rows, column), "jobs that did not complete");
  }
  return notes;
}

}  // namespace skelcast::scaling
