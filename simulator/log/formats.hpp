// The readers behind parse_job_log, one for each format.
#pragma once

#include <span>
#include <string>
#include <string_view>
#include <unordered_map>

#include "simulator/log/job_log.hpp"
#include "simulator/log/table.hpp"

namespace skelcast::simulator::log {

[[nodiscard]] bool looks_like_swf(std::span<const std::string_view> lines);
[[nodiscard]] JobLog read_swf(std::span<const std::string_view> lines);

[[nodiscard]] JobLog read_accounting(Table& table);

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
