// What a word will be when the job runs, as far as the script's text tells.
#pragma once

#include <cstdint>
#include <initializer_list>
#include <optional>
#include <span>
#include <string>
#include <string_view>

namespace skelcast::recognition::shell {

/// What a value depends on, beyond the script's text.
struct Origin {
  bool submission = false;  ///< The script's arguments or the submitted environment.
  bool job = false;         ///< Differs from job to job without changing the work: ids, dates, hosts.
  bool allocation = false;  ///< Task and node counts.
  bool runtime = false;     ///< Files or programs that only the running job sees.
  bool clock = false;       ///< The time of day, or the job's time. With `runtime`, something was made of it.

  Origin& operator|=(const Origin& other);
  bool operator==(const Origin&) const = default;
};

/// Unknown pieces stand in `text` as `${description}`, so that equal scripts still give equal text.
struct Value {
  std::string text;
  Origin origin;

  [[nodiscard]] static Value literal(std::string_view text) { return {std::string(text), {}}; }
  [[nodiscard]] static Value unknown(std::string_view description, Origin origin);

  /// The text is exactly what the job will see.
  [[nodiscard]] bool certain() const { return origin == Origin{}; }
  /// The text has no unknown piece, though it may be a default that the submission overrides.
  [[nodiscard]] bool readable() const { return text.find("${") == std::string::npos; }
  /// It is reckoned from the clock, as against a mere time stamp.
  [[nodiscard]] bool is_deadline() const { return origin.clock && origin.runtime; }

  Value& operator+=(const Value& other);
  bool operator==(const Value&) const = default;
};

/// The values with a blank between them.
[[nodiscard]] Value joined(std::span<const Value> values);

/// `path` as seen from `directory`, without `.` and `..`.
[[nodiscard]] Value resolved_path(const Value& directory, const Value& path);

/// What follows the last slash.
[[nodiscard]] std::string_view base_name(std::string_view path);

[[nodiscard]] bool has_wildcard(std::string_view text);

/// Nothing unless all of `text` is one decimal integer.
[[nodiscard]] std::optional<std::int64_t> as_integer(std::string_view text);

[[nodiscard]] bool holds_any(std::string_view text, std::initializer_list<std::string_view> pieces);

/// Whether `word` is in a blank-separated list.
[[nodiscard]] bool among(std::string_view word, std::string_view list);

}  // namespace skelcast::recognition::shell
