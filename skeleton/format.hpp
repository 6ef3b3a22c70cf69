// Skeletons as bytes and as files. Whatever is decoded has also passed the validator.
#pragma once

#include <cstdint>
#include <filesystem>
#include <span>
#include <string_view>
#include <vector>

#include "skeleton/skeleton.hpp"

namespace skelcast::skeleton {

/// Lossless: decoding gives an equal skeleton. The skeleton must be valid.
[[nodiscard]] std::vector<std::uint8_t> encode(const Skeleton& skeleton);

/// Throws core::FormatError, beginning with `name`, on bytes that are truncated, damaged, of a newer
/// version, past the limits or not safe to replay.
[[nodiscard]] Skeleton decode(std::span<const std::uint8_t> bytes, std::string_view name = "skeleton");

[[nodiscard]] Skeleton read_skeleton(const std::filesystem::path& file);

/// Replaces the file in one step.
void write_skeleton(const std::filesystem::path& file, const Skeleton& skeleton);

}  // namespace skelcast::skeleton
