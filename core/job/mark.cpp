#include "core/job/mark.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cctype>
#include <charconv>
#include <iterator>

#include "core/hostlist.hpp"

namespace skelcast::core {
namespace {

constexpr std::string_view kMarkPrefix = "skelcast:";
constexpr std::string_view kWordBreaks = " \t\r\n";
constexpr std::array<std::string_view, 3> kRoleNames{"other", "user", "off"};

struct TokenSpan {
  std::size_t begin = 0;
  std::size_t end = 0;
};

std::optional<TokenSpan> locate_token(std::string_view comment) {
  for (std::size_t begin = comment.find(kMarkPrefix); begin != std::string_view::npos;
       begin = comment.find(kMarkPrefix, begin + 1)) {
    if (begin > 0 && kWordBreaks.find(comment[begin - 1]) == std::string_view::npos) continue;
    return TokenSpan{begin, std::min(comment.find_first_of(kWordBreaks, begin), comment.size())};
  }
  return std::nullopt;
}

template <class Integer>
std::optional<Integer> mark_number(std::string_view text, int base = 10) {
  Integer value{};
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value, base);
  if (error != std::errc{} || end != text.data() + text.size()) return std::nullopt;
  return value;
}

// The exclusions are a user's text: unescaped, they could add fields to the mark or end it early.
std::string escape_mark_text(std::string_view text) {
  constexpr std::string_view kHostlistPunctuation = "[],-_.";
  std::string escaped;
  for (const char character : text) {
    const auto byte = static_cast<unsigned char>(character);
    const bool letter_or_digit = byte < 128 && std::isalnum(byte) != 0;
    if (letter_or_digit || kHostlistPunctuation.find(character) != std::string_view::npos) {
      escaped += character;
    } else {
      fmt::format_to(std::back_inserter(escaped), "%{:02x}", byte);
    }
  }
  return escaped;
}

std::string unescape_mark_text(std::string_view escaped) {
  constexpr std::size_t kEscapeLength = 3;
  std::string text;
  while (!escaped.empty()) {
    const bool is_escape = escaped.front() == '%' && escaped.size() >= kEscapeLength;
    const auto byte = is_escape ? mark_number<unsigned char>(escaped.substr(1, 2), 16) : std::nullopt;
    text += byte ? static_cast<char>(*byte) : escaped.front();
    escaped.remove_prefix(byte ? kEscapeLength : 1);
  }
  return text;
}

// A role that a later release added is not ours to act on.
JobRole role_named(std::string_view name) {
  const auto* found = std::ranges::find(kRoleNames, name);
  return found == kRoleNames.end() ? JobRole::opted_out : static_cast<JobRole>(found - kRoleNames.begin());
}

Instant instant_in(std::string_view text) {
  return Instant{std::chrono::seconds{mark_number<std::int64_t>(text).value_or(0)}};
}

void read_mark_field(JobMark& mark, std::string_view key, std::string_view value) {
  if (key == "role") {
    mark.role = role_named(value);
  } else if (key == "key") {
    mark.submit_key = Digest::from_hex(value).value_or(Digest{});
  } else if (key == "context") {
    mark.context = Digest::from_hex(value).value_or(Digest{});
  } else if (key == "salt") {
    mark.salt = mark_number<std::uint64_t>(value, 16).value_or(0);
  } else if (key == "untimed") {
    mark.limit_is_default = value == "1";
  } else if (key == "deferred") {
    mark.deferred_until = instant_in(value);
  } else if (key == "moves") {
    mark.moves = mark_number<std::uint32_t>(value).value_or(0);
  } else if (key == "signal") {
    mark.signalled = value == "1";
  } else if (key == "factor") {
    mark.site_factor = mark_number<std::int32_t>(value).value_or(0);
  } else if (key == "promoted") {
    std::vector<std::string> parts = comma_separated(value);
    parts.resize(4);
    mark.promotion = {JobId{mark_number<std::uint32_t>(parts[0]).value_or(0)}, instant_in(parts[1]),
                      instant_in(parts[2]), mark_number<std::uint32_t>(parts[3]).value_or(0)};
  } else if (key == "class") {
    if (const auto id = mark_number<std::uint32_t>(value)) mark.placed_on = NodeClassId{*id};
  } else if (key == "excluded") {
    mark.user_exclusions = unescape_mark_text(value);
  } else if (key == "wrote") {
    mark.written_exclusions = Digest::from_hex(value).value_or(Digest{});
  }
}

void append_token(std::string& comment, const JobMark& mark) {
  const auto out = std::back_inserter(comment);
  fmt::format_to(out, "{}role={}", kMarkPrefix, kRoleNames.at(static_cast<std::size_t>(mark.role)));
  if (mark.submit_key.known()) fmt::format_to(out, ";key={}", mark.submit_key.hex());
  if (mark.context.known()) fmt::format_to(out, ";context={}", mark.context.hex());
  if (mark.salt != 0) fmt::format_to(out, ";salt={:x}", mark.salt);
  if (mark.signalled) comment += ";signal=1";
  if (mark.limit_is_default) comment += ";untimed=1";
  if (mark.deferred_until != Instant{}) fmt::format_to(out, ";deferred={}", unix_time(mark.deferred_until));
  if (mark.moves != 0) fmt::format_to(out, ";moves={}", mark.moves);
  if (mark.site_factor != 0) fmt::format_to(out, ";factor={}", mark.site_factor);
  if (const auto& promotion = mark.promotion) {
    fmt::format_to(out, ";promoted={},{},{},{}", raw(promotion->ahead_of), unix_time(promotion->until),
                   unix_time(promotion->since), promotion->risk);
  }
  if (mark.placed_on) fmt::format_to(out, ";class={}", raw(*mark.placed_on));
  if (!mark.user_exclusions.empty()) comment += ";excluded=" + escape_mark_text(mark.user_exclusions);
  if (mark.written_exclusions.known()) fmt::format_to(out, ";wrote={}", mark.written_exclusions.hex());
}

}  // namespace

void JobMark::widen() {
  promotion.reset();
  placed_on.reset();
  user_exclusions.clear();
  written_exclusions = {};
}

JobMark find_mark(std::string_view admin_comment) {
  const auto token = locate_token(admin_comment);
  if (!token) return {};
  std::string_view fields = admin_comment.substr(0, token->end).substr(token->begin + kMarkPrefix.size());
  JobMark mark;
  while (!fields.empty()) {
    const std::string_view field = fields.substr(0, fields.find(';'));
    fields.remove_prefix(std::min(field.size() + 1, fields.size()));
    if (const std::size_t equals = field.find('='); equals != std::string_view::npos) {
      read_mark_field(mark, field.substr(0, equals), field.substr(equals + 1));
    }
  }
  return mark;
}

std::string with_mark(std::string_view admin_comment, const JobMark& mark) {
  std::string comment{admin_comment};
  while (auto token = locate_token(comment)) {
    // One space goes with the token, so that removing a mark gives back the comment as it was.
    if (token->begin > 0) {
      --token->begin;
    } else if (token->end < comment.size()) {
      ++token->end;
    }
    comment.erase(token->begin, token->end - token->begin);
  }
  if (mark == JobMark{}) return comment;
  if (!comment.empty()) comment += ' ';
  append_token(comment, mark);
  return comment;
}

}  // namespace skelcast::core
