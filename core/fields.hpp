// Splits one record of CSV, or of text with another separator, into its fields.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace skelcast::core {

inline constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";

struct Fields {
  /// Without their quotes, and not trimmed. Never empty.
  std::vector<std::string> values;
  /// The record goes on in the next line.
  bool quote_is_open = false;
};

/// A quote counts only around a whole field, so that a stray one, as in `5" disk`, swallows nothing.
[[nodiscard]] Fields split_fields(std::string_view record, char separator);

}  // namespace skelcast::core
