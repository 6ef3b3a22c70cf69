// Markers: the few things that are counted to tell how far a run has come.
#pragma once

#include <array>
#include <cstdint>
#include <string_view>

namespace skelcast::core {

/// Calls whose number follows from a program's work, as that of polls does not. A marker is stored as its
/// position here, so the list may only grow at its end.
inline constexpr auto kMarkerCalls = std::to_array<std::string_view>(
    {"MPI_Finalize", "MPI_Allreduce", "MPI_Bcast",     "MPI_Barrier",    "MPI_Reduce",
     "MPI_Alltoall", "MPI_Alltoallv", "MPI_Allgather", "MPI_Allgatherv", "MPI_Gather",
     "MPI_Gatherv",  "MPI_Scatter",   "MPI_Scatterv",  "MPI_Iallreduce", "MPI_Send",
     "MPI_Isend",    "MPI_Sendrecv",  "MPI_Recv",      "MPI_Irecv",      "MPI_Startall"});

using Marker = std::uint8_t;
inline constexpr Marker kEndOfMpi = 0;
/// Through any descriptor, as the watcher sees them.
inline constexpr Marker kBytesRead = 30;
inline constexpr Marker kBytesWritten = 31;

/// A bit for each marker.
using Markers = std::uint32_t;

[[nodiscard]] constexpr Markers bit_of(Marker marker) { return Markers{1} << marker; }

inline constexpr Markers kWatchedMarkers = bit_of(kBytesRead) | bit_of(kBytesWritten);

/// No bit for a call that is no marker.
[[nodiscard]] constexpr Markers bit_of_call(std::string_view name) {
  for (std::size_t marker = 0; marker < kMarkerCalls.size(); ++marker) {
    if (kMarkerCalls[marker] == name) return Markers{1} << marker;
  }
  return 0;
}

}  // namespace skelcast::core
