// Where each of the shim's exported functions leads: to what it would be without Skelcast, or to a wrapper.
#pragma once

namespace skelcast::tracer::preload {

/// Defined in trampolines.S.
struct Slot {
  void* target;
  const char* symbol;
};

/// The definition of `symbol` that code at `caller` would have reached without the shim, or null.
/// Finds a library that was loaded late and privately, as Python loads mpi4py's.
[[nodiscard]] void* find_next(const char* symbol, const void* caller);

void redirect_slot(const char* symbol, void* wrapper);

/// MPI_ERR_OTHER in Open MPI, and a failure in any MPI: the result of calling MPI in a process that has none.
inline constexpr int kNoMpiLibrary = 16;

}  // namespace skelcast::tracer::preload
