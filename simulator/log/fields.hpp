// Reads single values of a job log as Slurm and spreadsheets print them.
// Each parser returns nothing for text that is not such a value; none of them guesses.
#pragma once

#include <chrono>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace skelcast::simulator::log {

/// Larger counts and longer durations are refused, which keeps all later arithmetic in range.
inline constexpr std::int64_t kMaxCount = 100'000'000;
inline constexpr std::chrono::seconds kMaxDuration = std::chrono::years{10};

[[nodiscard]] std::string_view trim(std::string_view text);

/// Lower case with only letters and digits, so that `Job ID`, `job_id` and `JobID` are one word.
[[nodiscard]] std::string fold_word(std::string_view text);

/// Lines without their ends, whether those are LF, CRLF or CR.
[[nodiscard]] std::vector<std::string_view> split_lines(std::string_view text);

/// True for an empty field and for Slurm's words for one, such as `Unknown` and `UNLIMITED`.
[[nodiscard]] bool is_absent(std::string_view text);

/// A number that is not negative, with a decimal point or comma.
/// `1,234` and `1.234` are refused, since their mark may separate thousands.
[[nodiscard]] std::optional<double> parse_number(std::string_view text);

/// A whole number, with sacct's `K` and `M` for multiples of 1024.
[[nodiscard]] std::optional<std::int64_t> parse_count(std::string_view text);

/// `[D-]HH:MM:SS` or `MM:SS`. A bare number counts in `bare_unit`, and is refused without one.
[[nodiscard]] std::optional<std::chrono::seconds> parse_duration(
    std::string_view text, std::optional<std::chrono::seconds> bare_unit);

/// ISO 8601, year first, or seconds since 1970. A time without a zone is local, and in the hour that
/// the clocks repeat it is the earlier one. A zone is an offset, UTC, GMT, or a name of the local zone.
[[nodiscard]] std::optional<std::chrono::sys_seconds> parse_time(std::string_view text);

/// The start of `text` in quotes, with control characters replaced, for an error message.
[[nodiscard]] std::string excerpt(std::string_view text);

}  // namespace skelcast::simulator::log
