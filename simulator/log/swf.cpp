// Reads the Standard Workload Format of the Parallel Workloads Archive: 18 numbers a job, -1 for unknown.
#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <stdexcept>

#include "simulator/log/fields.hpp"
#include "simulator/log/formats.hpp"

namespace skelcast::simulator::log {
namespace {

enum SwfField : std::uint8_t {
  kSubmit = 1,
  kWait = 2,
  kRuntime = 3,
  kAllocated = 4,
  kRequested = 7,
  kLimit = 8,
  kStatus = 10,
  kUser = 11,
  kGroup = 12,
  kExecutable = 13,
  kQueue = 14,
  kPartition = 15,
  kFieldCount = 18,
};

using SwfRecord = std::array<std::int64_t, kFieldCount>;

constexpr std::size_t kMaxTitleLines = 10;
constexpr double kLargestSwfNumber = 1e15;
/// Some logs count submit times from 1970.
constexpr std::int64_t kLatestSwfSubmit = 10'000'000'000;

bool is_swf_separator(char byte) { return byte == ' ' || byte == '\t' || byte == ','; }

bool is_swf_remark(std::string_view line) {
  return line.starts_with(';') || line.starts_with('#') || std::ranges::all_of(line, is_swf_separator);
}

/// Returns nothing unless the line is exactly one job. Fractions are rounded.
std::optional<SwfRecord> parse_swf_record(std::string_view line) {
  SwfRecord record{};
  const char* next = line.begin();
  for (std::int64_t& field : record) {
    next = std::find_if_not(next, line.end(), is_swf_separator);
    const char* const end = std::find_if(next, line.end(), is_swf_separator);
    if (next == end) return std::nullopt;
    if (const auto whole = std::from_chars(next, end, field); whole.ptr != end || whole.ec != std::errc{}) {
      double number = 0;
      const auto real = std::from_chars(next, end, number);
      const bool in_range = real.ec == std::errc{} && std::abs(number) < kLargestSwfNumber;
      if (real.ptr != end || !in_range) return std::nullopt;
      field = std::llround(number);
    }
    next = end;
  }
  if (!is_swf_remark(trim({next, line.end()}))) return std::nullopt;
  return record;
}

/// The number in a header line such as `; MaxProcs: 338`.
std::optional<std::int64_t> swf_header_value(std::span<const std::string_view> lines, std::string_view key) {
  for (const std::string_view line : lines) {
    const std::size_t colon = line.find(':');
    if (colon == std::string_view::npos || fold_word(line.substr(0, colon)) != key) continue;
    const std::string_view text = trim(line.substr(colon + 1));
    std::int64_t value = 0;
    std::from_chars(text.begin(), text.end(), value);
    if (value > 0) return value;
  }
  return std::nullopt;
}

bool in_swf_range(const SwfRecord& record) {
  const std::int64_t longest = std::max({record[kWait], record[kRuntime], record[kLimit]});
  return record[kSubmit] <= kLatestSwfSubmit && longest <= kMaxDuration.count() &&
         std::max(record[kAllocated], record[kRequested]) <= kMaxCount;
}

/// SWF has no status for a timeout: such jobs appear as failed or cancelled, at their limit.
core::Ending swf_ending(const SwfRecord& record) {
  constexpr std::int64_t kFailed = 0;
  constexpr std::int64_t kCancelled = 5;
  if (record[kStatus] != kFailed && record[kStatus] != kCancelled) return core::Ending::completed;
  if (record[kLimit] > 0 && record[kRuntime] >= record[kLimit]) return core::Ending::timed_out;
  return record[kStatus] == kFailed ? core::Ending::failed : core::Ending::cancelled;
}

LoggedJob swf_job(const SwfRecord& record, core::Instant log_start) {
  const auto known = [&](SwfField field) { return std::max<std::int64_t>(record[field], 0); };
  LoggedJob job;
  job.submitted = log_start + std::chrono::seconds{record[kSubmit]};
  job.started = job.submitted + std::chrono::seconds{known(kWait)};
  job.elapsed = std::chrono::seconds{record[kRuntime]};
  job.time_limit = std::chrono::seconds{known(kLimit)};
  job.allocated_processors = static_cast<std::uint32_t>(known(kAllocated));
  job.processors =
      record[kRequested] > 0 ? static_cast<std::uint32_t>(record[kRequested]) : job.allocated_processors;
  if (record[kExecutable] >= 0) job.name = core::Digest{}.with(record[kExecutable]);
  job.partition = core::Digest{}.with(record[kQueue]).with(record[kPartition]);
  job.ending = swf_ending(record);
  return job;
}

/// Where the jobs begin, past the header and any title.
std::optional<std::size_t> first_swf_job(std::span<const std::string_view> lines) {
  std::size_t titles = 0;
  for (std::size_t index = 0; index < lines.size() && titles <= kMaxTitleLines; ++index) {
    const std::string_view line = trim(lines[index]);
    if (is_swf_remark(line)) continue;
    // A line of numbers is a job even if it is damaged, and is then refused instead of passed over.
    const bool numbers_only = line.find_first_not_of("0123456789-. \t") == std::string_view::npos;
    if (parse_swf_record(line) || (numbers_only && line.size() >= kFieldCount)) return index;
    ++titles;
  }
  return std::nullopt;
}

}  // namespace

bool looks_like_swf(std::span<const std::string_view> lines) { return first_swf_job(lines).has_value(); }

JobLog read_swf(std::span<const std::string_view> lines) {
  const std::size_t first_job = first_swf_job(lines).value_or(lines.size());
  const auto header = lines.first(first_job);
  JobLog log{.format = JobLog::Format::swf};
  std::optional<std::int64_t> processors = swf_header_value(header, "maxprocs");
  if (!processors) processors = swf_header_value(header, "maxnodes");
  if (processors) log.processors = static_cast<std::uint32_t>(std::min(*processors, kMaxCount));
  const std::int64_t start =
      std::min(swf_header_value(header, "unixstarttime").value_or(0), kLatestSwfSubmit);

  UserNumbers users;
  for (std::size_t index = first_job; index < lines.size(); ++index) {
    const std::string_view line = trim(lines[index]);
    if (is_swf_remark(line)) continue;
    const std::optional<SwfRecord> parsed = parse_swf_record(line);
    if (!parsed || !in_swf_range(*parsed)) {
      throw std::runtime_error(fmt::format("line {}: {} {}; mend or remove the line", index + 1,
                                           excerpt(line),
                                           parsed ? "has a time over ten years or a size over 100 million"
                                                  : "is not the 18 numbers of an SWF job"));
    }
    const SwfRecord& record = *parsed;
    if (record[kSubmit] < 0 || record[kRuntime] < 0 ||
        std::max(record[kRequested], record[kAllocated]) <= 0) {
      ++log.skipped;
      continue;
    }
    LoggedJob& job = log.jobs.emplace_back(swf_job(record, core::Instant{std::chrono::seconds{start}}));
    job.user = users.number_of(record[kUser] < 0 ? "" : std::to_string(record[kUser]), log);
    log.has_starts = log.has_starts || record[kWait] >= 0;
    if (record[kGroup] < 0) continue;
    job.account = core::Digest{}.with(record[kGroup]);
    log.accounts.try_emplace(job.account, std::to_string(record[kGroup]));
  }
  return log;
}

}  // namespace skelcast::simulator::log
