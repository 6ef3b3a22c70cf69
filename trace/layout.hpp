// File names, version and size limits of the trace format, shared by the tracer and the reader.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>

#include "trace/event.hpp"

namespace skelcast::trace {

inline constexpr std::uint32_t kFormatVersion = 1;

/// Rank 0's summary alone, in the format of a rank's file.
inline constexpr const char* kProgressFileName = "progress";

[[nodiscard]] inline std::string rank_file_name(Rank rank) {
  return "rank-" + std::to_string(rank) + ".trace";
}

inline constexpr std::size_t kMaxRanks = std::size_t{1} << 20U;
inline constexpr std::size_t kMaxFileBytes = std::size_t{256} << 20U;
inline constexpr std::size_t kMaxFrameBytes = std::size_t{32} << 20U;
inline constexpr std::size_t kMaxEventsPerRank = std::size_t{1} << 22U;

}  // namespace skelcast::trace
