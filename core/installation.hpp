// Where Skelcast's other parts are, relative to the running program: the build tree and any installation
// prefix have the same layout, so no path is compiled in.
#pragma once

#include <filesystem>
#include <string_view>

namespace skelcast::core {

[[nodiscard]] std::string_view version();

/// PREFIX/bin/NAME, such as "skelcast-replay".
[[nodiscard]] std::filesystem::path installed_program(std::string_view name);

/// PREFIX/lib/skelcast/NAME, such as "libskelcast-preload.so".
[[nodiscard]] std::filesystem::path installed_library(std::string_view name);

}  // namespace skelcast::core
