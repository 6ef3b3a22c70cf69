// The one function by which the hook hands a process over to the tracer library.
#pragma once

#include <ctime>

namespace skelcast::tracer {

/// What the hook knows at the end of MPI_Init.
struct Handover {
  timespec init_start;       ///< CLOCK_REALTIME
  timespec init_end;         ///< CLOCK_REALTIME
  timespec cpu_before_init;  ///< CLOCK_PROCESS_CPUTIME_ID
  const void* caller;        ///< An address in the MPI library that is starting.
};

}  // namespace skelcast::tracer

/// False when the tracer stays out. It has then changed nothing, and may be unloaded.
extern "C" [[gnu::visibility("default")]] bool skelcast_tracer_attach(
    const skelcast::tracer::Handover* handover) noexcept;
