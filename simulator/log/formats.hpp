// The readers behind parse_job_log, one for each format.
#pragma once

#include <functional>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <unordered_map>

#include "simulator/log/job_log.hpp"
#include "simulator/log/table.hpp"

namespace skelcast::simulator::log {

[[nodiscard]] bool looks_like_swf(std::span<const std::string_view> lines);
[[nodiscard]] JobLog read_swf(std::span<const std::string_view> lines);

/// Rows of any form of Slurm's accounting. Each field is one that its column admits.
struct AccountingRows {
  std::span<const Column> columns;
  std::function<std::optional<Row>()> next;
  /// Null for a form that is not a table.
  const Table* table = nullptr;
};

/// Takes the jobs of all clusters when `cluster` is empty.
[[nodiscard]] JobLog read_accounting(const AccountingRows& rows, std::string_view cluster);

/// Throws for a field that its column does not admit, naming `place`.
void check_row(std::span<const Column> columns, const Row& row, std::string_view place);

[[nodiscard]] bool looks_like_jobcomp(std::span<const std::string_view> lines);
[[nodiscard]] JobLog read_jobcomp(std::span<const std::string_view> lines, std::string_view cluster);

[[nodiscard]] JobLog read_sacct_json(std::string_view text, std::string_view cluster);

/// Numbers a log's users in the order they first appear.
class UserNumbers {
 public:
  std::uint32_t number_of(const std::string& user, JobLog& log) {
    const auto [entry, is_new] = numbers_.try_emplace(user, static_cast<std::uint32_t>(log.users.size()));
    if (is_new) log.users.push_back(user);
    return entry->second;
  }

 private:
  std::unordered_map<std::string, std::uint32_t> numbers_;
};

}  // namespace skelcast::simulator::log
