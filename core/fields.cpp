#include "core/fields.hpp"

#include <utility>

namespace skelcast::core {

Fields split_fields(std::string_view record, char separator) {
  Fields fields{.values = {""}};
  const auto ends_field = [&](std::size_t at) {
    while (at < record.size() && record[at] == ' ' && separator != ' ') ++at;
    return at == record.size() || record[at] == separator;
  };
  bool is_blank_so_far = true;
  for (std::size_t at = 0; at < record.size(); ++at) {
    const char byte = record[at];
    std::string& value = fields.values.back();
    const bool at_start = std::exchange(is_blank_so_far, is_blank_so_far && byte == ' ');
    if (!fields.quote_is_open && byte == separator) {
      fields.values.emplace_back();
      is_blank_so_far = true;
    } else if (byte == '"' && at_start) {
      fields.quote_is_open = true;
    } else if (byte == '"' && fields.quote_is_open && record.substr(at + 1).starts_with('"')) {
      value += record[++at];
    } else if (byte == '"' && fields.quote_is_open && ends_field(at + 1)) {
      fields.quote_is_open = false;
    } else {
      value += byte;
    }
  }
  return fields;
}

}  // namespace skelcast::core
