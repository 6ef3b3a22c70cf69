// Where each ABI's entry point, in the folder of its name, hands over to the wrappers that they share.
#pragma once

#include "tracer/binding/rebinding.hpp"
#include "tracer/hook/attach.hpp"

namespace skelcast::tracer {

/// Whether the tracer's own questions reach this library, and no stand-in for it.
[[nodiscard]] bool answers_tracer(const Rebinding& mpi);

/// Call once, when MPI has been initialised. Leaves `session` null if the tracer stays out.
void start_tracing(Rebinding& mpi, const Handover& handover);

}  // namespace skelcast::tracer
