// File names, version and size limits of the trace format, shared by the tracer and the reader.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>

#include "trace/event.hpp"

namespace skelcast::trace {

inline constexpr std::uint32_t kFormatVersion = 2;

/// Rank 0's summary alone, in the format of a rank's file.
inline constexpr const char* kProgressFileName = "progress";

/// Rank 0's host and the time at which it left MPI_Init, by which ranks on other hosts correct their clocks.
inline constexpr const char* kStartFileName = "start";

/// Ends the name of a file that is still being written.
inline constexpr const char* kDraftSuffix = ".draft";

/// Begins the name of a file that stands in a trace directory for as long as one node may have more to bring.
inline constexpr const char* kArrivingPrefix = "arriving.";

[[nodiscard]] inline std::string rank_file_name(Rank rank) {
  return "rank-" + std::to_string(rank) + ".trace";
}

inline constexpr std::size_t kMaxRanks = std::size_t{1} << 20U;
inline constexpr std::size_t kMaxFileBytes = std::size_t{256} << 20U;
inline constexpr std::size_t kMaxFrameBytes = std::size_t{32} << 20U;
inline constexpr std::size_t kMaxEventsPerRank = std::size_t{1} << 22U;

}  // namespace skelcast::trace
