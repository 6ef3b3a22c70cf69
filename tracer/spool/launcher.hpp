// What the launchers of each MPI tell a rank, without its having to ask another.
#pragma once

#include <string>

namespace skelcast::tracer {

/// How many ranks the launch will have, as far as can be told before MPI_Init.
[[nodiscard]] int ranks_announced();

/// The same on every rank of a launch, and different for the next.
[[nodiscard]] std::string name_launch(int ranks);

}  // namespace skelcast::tracer
