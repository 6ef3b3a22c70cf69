// Reads the file of Slurm's jobcomp/filetxt plugin: one job a line, as `Key=value` with nothing quoted.
#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <stdexcept>

#include "simulator/log/fields.hpp"
#include "simulator/log/formats.hpp"

namespace skelcast::simulator::log {
namespace {

struct JobcompKey {
  std::string_view key;
  std::string_view title;
};

/// In the order that Slurm writes them, which tells a key from the same text inside an earlier value.
constexpr auto kJobcompKeys = std::to_array<JobcompKey>({
    {"JobId=", "JobID"},
    {" UserId=", "User"},
    {" GroupId=", ""},
    {" Name=", "JobName"},
    {" JobState=", "State"},
    {" Partition=", "Partition"},
    {" TimeLimit=", "TimelimitRaw"},
    {" StartTime=", "Start"},
    {" EndTime=", "End"},
    {" NodeList=", ""},
    {" NodeCnt=", "NNodes"},
    {" ProcCnt=", "NCPUS"},
    {" WorkDir=", "WorkDir"},
    {" ReservationName=", ""},
    {" Tres=", "AllocTRES"},
    {" Account=", "Account"},
    {" QOS=", ""},
    {" Cluster=", "Cluster"},
    {" SubmitTime=", "Submit"},
    {" EligibleTime=", "Eligible"},
});

bool begins_jobcomp_record(std::string_view line) {
  return line.starts_with("JobId=") && line.find(" UserId=") != std::string_view::npos;
}

Row jobcomp_row(std::string_view record, std::span<const Column> columns, std::string_view place) {
  Row row;
  for (const auto& [key, title] : kJobcompKeys) {
    const std::size_t at = record.find(key);
    if (at == std::string_view::npos) {
      throw std::runtime_error(
          fmt::format("{}: the jobcomp record lacks {}; mend or remove the line", place, trim(key)));
    }
    if (!row.empty()) row.back() = record.substr(0, at);
    record.remove_prefix(at + key.size());
    row.emplace_back(record);
  }
  for (std::size_t index = 0; index < row.size(); ++index) {
    if (columns[index].holds_free_text()) continue;
    // A user is `name(uid)`, and keys that are not used may follow any value.
    row[index] = row[index].substr(0, row[index].find_first_of(" ("));
  }
  check_row(columns, row, place);
  return row;
}

}  // namespace

bool looks_like_jobcomp(std::span<const std::string_view> lines) {
  constexpr std::size_t kLinesToTry = 10;
  return std::ranges::any_of(lines.first(std::min(lines.size(), kLinesToTry)), begins_jobcomp_record);
}

JobLog read_jobcomp(std::span<const std::string_view> lines, std::string_view cluster) {
  std::vector<Column> columns;
  columns.reserve(kJobcompKeys.size());
  for (const JobcompKey& key : kJobcompKeys) columns.push_back(column_titled(key.title));
  auto line = std::ranges::find_if(lines, begins_jobcomp_record);
  const auto next = [&]() -> std::optional<Row> {
    if (line == lines.end()) return std::nullopt;
    const std::string place = fmt::format("line {}", line - lines.begin() + 1);
    // A job's name may hold line breaks.
    std::string record(*line++);
    for (; line != lines.end() && !line->starts_with("JobId="); ++line) record.append(" \n").append(*line);
    return jobcomp_row(record, columns, place);
  };
  return read_accounting({columns, next}, cluster);
}

}  // namespace skelcast::simulator::log
