// What a command prints: one JSON document, or tables in the manner of sacct.
#pragma once

#include <nlohmann/json_fwd.hpp>
#include <string>
#include <string_view>
#include <vector>

namespace skelcast::cli {

struct Table {
  std::vector<std::string> header;
  std::vector<std::vector<std::string>> rows;
};

struct Output {
  bool json = false;
  bool no_header = false;
  bool parsable = false;
  bool parsable_without_end = false;

  /// True when a person is reading, so that prose around a table is welcome.
  [[nodiscard]] bool for_people() const { return !json && !parsable && !parsable_without_end; }

  void print(const Table& table) const;
};

void print_json(const nlohmann::json& document);

/// Users' text with its control characters replaced, so that it cannot drive the reader's terminal.
[[nodiscard]] std::string printable(std::string_view text);

/// One line on stderr that is rewritten as work goes on, and erased at the end. Silent off a terminal.
class Progress {
 public:
  Progress() = default;
  Progress(const Progress&) = delete;
  Progress& operator=(const Progress&) = delete;
  ~Progress();

  void show(std::string_view message);

 private:
  bool shown_ = false;
};

}  // namespace skelcast::cli
