// The one function by which the preloaded shim hands a process over to a tracer library.
#pragma once

#include <ctime>

namespace skelcast::tracer {

/// What the shim knows and offers once MPI_Init has returned.
struct Shim {
  timespec init_start;       ///< CLOCK_REALTIME
  timespec init_end;         ///< CLOCK_REALTIME
  timespec cpu_before_init;  ///< CLOCK_PROCESS_CPUTIME_ID

  /// The function that `symbol` would be without Skelcast, or null.
  void* (*find_next)(const char* symbol);

  /// Sends the symbol's callers to `wrapper` from now on.
  void (*redirect)(const char* symbol, void* wrapper);
};

}  // namespace skelcast::tracer

extern "C" [[gnu::visibility("default")]] void skelcast_tracer_attach(
    const skelcast::tracer::Shim* shim) noexcept;
