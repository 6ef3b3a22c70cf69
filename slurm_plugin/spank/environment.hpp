#pragma once

#include <string_view>

namespace skelcast::plugin {

/// All of "NAME=value", however long. Null when it is not set.
inline const char* entry_in(char** environment, std::string_view name) {
  for (char** entry = environment; *entry != nullptr; ++entry) {
    if (std::string_view{*entry}.starts_with(name) && (*entry)[name.size()] == '=') return *entry;
  }
  return nullptr;
}

inline const char* value_in(char** environment, std::string_view name) {
  const char* entry = entry_in(environment, name);
  return entry != nullptr ? entry + name.size() + 1 : nullptr;
}

}  // namespace skelcast::plugin
