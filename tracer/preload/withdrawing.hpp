// For a library that Skelcast added to one process's LD_PRELOAD, and that its children must not inherit.
#pragma once

#include <unistd.h>

#include <string_view>

#include "tracer/hook/own_directory.hpp"

namespace skelcast::tracer::preload {

/// Leaves the variable as it was before this library was put at its end.
inline void withdraw_from_environment() {
  static const char kInThisLibrary = 0;
  constexpr std::string_view kStart = "LD_PRELOAD=";
  Dl_info self{};
  if (&dladdr == nullptr || dladdr(&kInThisLibrary, &self) == 0) return;
  const std::string_view own = self.dli_fname;
  for (char** entry = environ; *entry != nullptr; ++entry) {
    const std::string_view text = *entry;
    if (!text.starts_with(kStart) || !text.ends_with(own)) continue;
    if (text.size() > kStart.size() + own.size()) {
      (*entry)[text.size() - own.size() - 1] = '\0';
    } else {
      for (; *entry != nullptr; ++entry) entry[0] = entry[1];
    }
    return;
  }
}

}  // namespace skelcast::tracer::preload
