#include "cli/output.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <cctype>
#include <cstdio>
#include <nlohmann/json.hpp>

namespace skelcast::cli {
namespace {

using TableRow = std::vector<std::string>;

constexpr const char* kEraseLine = "\r\033[K";

void print_delimited(TableRow row, std::string_view line_end) {
  for (std::string& field : row) {
    field = printable(field);
    std::ranges::replace(field, '|', '?');
  }
  fmt::print("{}{}\n", fmt::join(row, "|"), line_end);
}

void print_aligned(const TableRow& row, const std::vector<std::size_t>& widths) {
  std::string line;
  for (std::size_t column = 0; column < row.size(); ++column) {
    line += fmt::format("{:<{}} ", printable(row[column]), widths.at(column));
  }
  fmt::print("{}\n", line.substr(0, line.find_last_not_of(' ') + 1));
}

}  // namespace

void Output::print(const Table& table) const {
  if (parsable || parsable_without_end) {
    const std::string_view line_end = parsable_without_end ? "" : "|";
    if (!no_header) print_delimited(table.header, line_end);
    for (const TableRow& row : table.rows) print_delimited(row, line_end);
    return;
  }
  std::vector<std::size_t> widths;
  TableRow rule;
  for (std::size_t column = 0; column < table.header.size(); ++column) {
    std::size_t width = table.header[column].size();
    for (const TableRow& row : table.rows) width = std::max(width, row.at(column).size());
    widths.push_back(width);
    rule.emplace_back(width, '-');
  }
  if (!no_header) {
    print_aligned(table.header, widths);
    print_aligned(rule, widths);
  }
  for (const TableRow& row : table.rows) print_aligned(row, widths);
}

void print_json(const nlohmann::json& document) {
  fmt::print("{}\n", document.dump(2, ' ', false, nlohmann::json::error_handler_t::replace));
}

std::string printable(std::string_view text) {
  std::string shown{text};
  std::ranges::replace_if(
      shown, [](unsigned char letter) { return std::iscntrl(letter) != 0; }, '?');
  return shown;
}

Progress::~Progress() {
  if (shown_) std::fputs(kEraseLine, stderr);
}

void Progress::show(std::string_view message) {
  if (::isatty(STDERR_FILENO) == 0) return;
  fmt::print(stderr, "{}{}", kEraseLine, printable(message));
  shown_ = true;
}

}  // namespace skelcast::cli
