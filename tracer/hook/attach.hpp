// The one function by which a process is handed over to each tracer library.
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

/// For Open MPI. False when the tracer stays out. It has then changed nothing, and may be unloaded.
extern "C" [[gnu::visibility("default")]] bool skelcast_tracer_attach(
    const skelcast::tracer::Handover* handover) noexcept;

/// For MPICH's ABI, before the program starts: tracing begins when MPI_Init returns. False as above.
extern "C" [[gnu::visibility("default")]] bool skelcast_tracer_await_init() noexcept;
