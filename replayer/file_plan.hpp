// Lays out the skeleton's files so that, together, they can never pass a byte cap. Pure.
//
// A scratch file has a region to read, which is filled beforehand, and behind it a region to write, into
// which the traced offsets wrap.
#pragma once

#include <cstdint>
#include <vector>

#include "skeleton/skeleton.hpp"

namespace skelcast::replayer {

struct FileLayout {
  std::uint64_t readable_bytes = 0;
  std::uint64_t wrap_bytes = 0;  ///< Zero for a file that no window uses.
  bool strided = false;
  bool flushed = false;  ///< Some window syncs it.

  /// Where an access to this file starts.
  [[nodiscard]] std::uint64_t position_of(const skeleton::FileAccess& access) const;
};

/// From an access's first byte to its last, gaps included.
[[nodiscard]] std::uint64_t extent_of(const skeleton::FileAccess& access);

/// One layout for each of the skeleton's files. Throws std::runtime_error when the cap is too low.
[[nodiscard]] std::vector<FileLayout> plan_files(const skeleton::Skeleton& skeleton, std::uint64_t byte_cap);

}  // namespace skelcast::replayer
