// The variable that leads Open MPI to the hook outranks every other way of telling it where components are.
#pragma once

namespace skelcast::tracer::hook {

/// Adds the directories that Open MPI would have searched without that variable. Call it early in MPI_Init.
void restore_users_components();

}  // namespace skelcast::tracer::hook
