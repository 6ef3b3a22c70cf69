// How a trace names a run's arguments and input files without keeping them. Whoever wants to know whether a
// command is the one that was traced works out the same numbers.
#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <span>
#include <string>

#include "trace/trace.hpp"

namespace skelcast::trace {

/// From the first argument on: the program's own name is left out.
[[nodiscard]] std::uint64_t hash_arguments(std::span<const std::string> arguments);

/// Nothing when the file cannot be read.
[[nodiscard]] std::optional<InputFile> fingerprint_file(const std::filesystem::path& path);

}  // namespace skelcast::trace
