// Parsers for the numbers, durations and times of job logs.
#include "simulator/log/fields.hpp"

#include <algorithm>
#include <array>
#include <cctype>
#include <charconv>
#include <cmath>
#include <ctime>
#include <utility>

#include "core/fields.hpp"

namespace skelcast::simulator::log {
namespace {

using std::chrono::hours;
using std::chrono::minutes;
using std::chrono::seconds;

bool is_digit(char character) { return character >= '0' && character <= '9'; }

bool all_digits(std::string_view text) { return !text.empty() && std::ranges::all_of(text, is_digit); }

/// Consumes a field from the left. Once a step has failed, the whole field has.
class FieldScanner {
 public:
  explicit FieldScanner(std::string_view text) : rest_(text) {}

  int digits(std::size_t fewest, std::size_t most) {
    std::size_t length = 0;
    int value = 0;
    while (length < std::min(most, rest_.size()) && is_digit(rest_[length])) {
      value = value * 10 + (rest_[length++] - '0');
    }
    failed_ = failed_ || length < fewest;
    rest_.remove_prefix(length);
    return value;
  }

  bool accept(std::string_view one_of) {
    if (rest_.empty() || one_of.find(rest_.front()) == std::string_view::npos) return false;
    rest_.remove_prefix(1);
    return true;
  }

  void expect(std::string_view one_of) { require(accept(one_of)); }
  void require(bool condition) { failed_ = failed_ || !condition; }

  void skip_fraction() {
    if (accept(".,")) digits(1, 9);
  }

  std::string_view take_rest() { return std::exchange(rest_, {}); }

  [[nodiscard]] bool matched() const { return !failed_ && rest_.empty(); }

 private:
  std::string_view rest_;
  bool failed_ = false;
};

std::optional<seconds> parse_clock_duration(std::string_view text) {
  const bool has_days = text.find('-') != std::string_view::npos;
  // sacct's default width cuts the seconds off ten days or more: `10-00:00:+`, `365-00:00+`.
  if (has_days && text.ends_with('+')) text.remove_suffix(text.ends_with(":+") ? 2 : 1);
  FieldScanner scanner(text);
  seconds days{0};
  if (has_days) {
    days = std::chrono::days{scanner.digits(1, 5)};
    scanner.expect("-");
  }
  const int first = scanner.digits(1, 6);
  scanner.expect(":");
  const int second = scanner.digits(2, 2);
  const bool has_third = scanner.accept(":");
  const int third = has_third ? scanner.digits(2, 2) : 0;
  scanner.skip_fraction();
  if (!scanner.matched() || second >= 60 || third >= 60) return std::nullopt;
  if (has_third || has_days) return days + hours{first} + minutes{second} + seconds{third};
  return minutes{first} + seconds{second};
}

std::tm local_time_at(std::chrono::sys_seconds instant) {
  const std::time_t since_1970 = instant.time_since_epoch().count();
  std::tm local{};
  ::localtime_r(&since_1970, &local);
  return local;
}

/// Unlike mktime, it gives the same answer for a repeated hour whatever was asked before.
std::optional<seconds> local_offset(std::chrono::sys_seconds on_the_clock, std::string_view zone_name) {
  const seconds before{local_time_at(on_the_clock - hours{24}).tm_gmtoff};
  const seconds after{local_time_at(on_the_clock + hours{24}).tm_gmtoff};
  for (const seconds offset : {before, after}) {
    const std::tm local = local_time_at(on_the_clock - offset);
    if (local.tm_gmtoff == offset.count() && (zone_name.empty() || zone_name == local.tm_zone)) return offset;
  }
  return zone_name.empty() ? std::optional{before} : std::nullopt;
}

std::optional<seconds> zone_offset(std::string_view zone, std::chrono::sys_seconds on_the_clock) {
  if (zone == "Z" || zone == "z" || zone == "UTC" || zone == "GMT") return seconds{0};
  FieldScanner scanner(zone);
  const bool east = scanner.accept("+");
  if (!east && !scanner.accept("-")) return local_offset(on_the_clock, zone);
  seconds offset = hours{scanner.digits(2, 2)};
  scanner.accept(":");
  offset += minutes{scanner.digits(0, 2)};
  if (!scanner.matched()) return std::nullopt;
  return east ? offset : -offset;
}

}  // namespace

std::string_view trim(std::string_view text) {
  constexpr std::string_view kNoBreakSpace = "\xC2\xA0";
  while (!text.empty()) {
    if (text.front() == ' ' || text.front() == '\t') {
      text.remove_prefix(1);
    } else if (text.back() == ' ' || text.back() == '\t') {
      text.remove_suffix(1);
    } else if (text.starts_with(kNoBreakSpace)) {
      text.remove_prefix(kNoBreakSpace.size());
    } else if (text.ends_with(kNoBreakSpace)) {
      text.remove_suffix(kNoBreakSpace.size());
    } else {
      break;
    }
  }
  return text;
}

std::string fold_word(std::string_view text) {
  std::string word;
  for (const char character : text) {
    const auto byte = static_cast<unsigned char>(character);
    if (std::isalnum(byte) != 0) word.push_back(static_cast<char>(std::tolower(byte)));
  }
  return word;
}

std::vector<std::string_view> split_lines(std::string_view text) {
  std::vector<std::string_view> lines;
  while (!text.empty()) {
    // Files that were joined have a byte order mark each.
    if (text.starts_with(core::kByteOrderMark)) text.remove_prefix(core::kByteOrderMark.size());
    const auto* end = std::ranges::find_if(text, [](char byte) { return byte == '\n' || byte == '\r'; });
    lines.emplace_back(text.begin(), end);
    text.remove_prefix(lines.back().size());
    if (text.starts_with('\r')) text.remove_prefix(1);
    if (text.starts_with('\n')) text.remove_prefix(1);
  }
  return lines;
}

bool is_absent(std::string_view text) {
  constexpr std::array<std::string_view, 9> kWords{
      "unknown", "none", "unlimited", "partitionlimit", "invalid", "na", "nan", "nat", "null"};
  if (text.empty() || text == "-") return true;
  return !is_digit(text.front()) && std::ranges::find(kWords, fold_word(text)) != kWords.end();
}

std::optional<double> parse_number(std::string_view text) {
  const std::size_t mark = text.find_first_of(".,");
  if (!all_digits(text.substr(0, mark))) return std::nullopt;
  std::string plain(text);
  if (mark != std::string_view::npos) {
    const std::string_view fraction = text.substr(mark + 1);
    const bool may_be_thousands = fraction.size() == 3 && mark <= 3 && text.front() != '0';
    if (may_be_thousands && all_digits(fraction)) return std::nullopt;
    plain[mark] = '.';
  }
  double value = 0;
  const char* const end = plain.data() + plain.size();
  const auto [stop, error] = std::from_chars(plain.data(), end, value);
  if (error != std::errc{} || stop != end) return std::nullopt;
  return value;
}

std::optional<std::int64_t> parse_count(std::string_view text) {
  double unit = 1;
  if (text.ends_with('K') || text.ends_with('M')) {
    unit = text.ends_with('K') ? 1024.0 : 1024.0 * 1024.0;
    text.remove_suffix(1);
  }
  const std::optional<double> number = parse_number(text);
  if (!number || *number * unit > kMaxCount) return std::nullopt;
  if (unit == 1 && *number != std::floor(*number)) return std::nullopt;
  return std::llround(*number * unit);
}

std::optional<seconds> parse_duration(std::string_view text, std::optional<seconds> bare_unit) {
  if (text.find(':') != std::string_view::npos) {
    const std::optional<seconds> duration = parse_clock_duration(text);
    return duration > kMaxDuration ? std::nullopt : duration;
  }
  const std::optional<double> number = parse_number(text);
  if (!number || !bare_unit || *number * *bare_unit > kMaxDuration) return std::nullopt;
  return std::chrono::round<seconds>(*number * *bare_unit);
}

std::optional<std::chrono::sys_seconds> parse_time(std::string_view text) {
  // Nine or ten digits span 1973 to 2286, and leave out spreadsheet day numbers and milliseconds.
  const std::size_t whole_digits = std::min(text.find('.'), text.size());
  if (const auto epoch = parse_number(text); epoch && *epoch < 1e10 && whole_digits >= 9) {
    return std::chrono::sys_seconds{seconds{static_cast<std::int64_t>(*epoch)}};
  }
  FieldScanner scanner(text);
  const std::chrono::year year{scanner.digits(4, 4)};
  scanner.expect("-/.");
  const std::chrono::month month{static_cast<unsigned>(scanner.digits(1, 2))};
  scanner.expect("-/.");
  const std::chrono::day day{static_cast<unsigned>(scanner.digits(1, 2))};
  scanner.expect("Tt ");
  const hours hour{scanner.digits(1, 2)};
  scanner.expect(":");
  const minutes minute{scanner.digits(2, 2)};
  const seconds second{scanner.accept(":") ? scanner.digits(2, 2) : 0};
  scanner.skip_fraction();
  const std::string_view zone = trim(scanner.take_rest());

  const std::chrono::year_month_day date{year, month, day};
  scanner.require(date.ok() && year >= std::chrono::year{1970} && year < std::chrono::year{2200});
  scanner.require(hour < hours{24} && minute < minutes{60} && second <= seconds{60});
  if (!scanner.matched()) return std::nullopt;
  const std::chrono::sys_seconds on_the_clock = std::chrono::sys_days{date} + hour + minute + second;
  const std::optional<seconds> offset = zone_offset(zone, on_the_clock);
  return offset ? std::optional{on_the_clock - *offset} : std::nullopt;
}

std::string excerpt(std::string_view text) {
  constexpr std::size_t kLongest = 40;
  std::string shown(text.substr(0, kLongest));
  std::ranges::replace_if(
      shown, [](char byte) { return std::isprint(static_cast<unsigned char>(byte)) == 0; }, '?');
  return '"' + shown + (text.size() > kLongest ? "...\"" : "\"");
}

}  // namespace skelcast::simulator::log
