// The files that a run was seen to use in its directory and one level below. Their names are never kept.
#pragma once

#include <cstdint>
#include <filesystem>
#include <vector>

#include "core/digest.hpp"

namespace skelcast::core {

using FileName = std::uint64_t;

/// Of each kind. The first ones count.
inline constexpr std::size_t kMaxSeenFiles = 128;

[[nodiscard]] inline FileName name_within(const std::filesystem::path& directory,
                                          const std::filesystem::path& file) {
  return digest_of(file.lexically_relative(directory).native()).low;
}

/// By what the run did with each of them first.
struct SeenFiles {
  std::vector<FileName> read;
  std::vector<FileName> written;

  bool operator==(const SeenFiles&) const = default;
};

}  // namespace skelcast::core
