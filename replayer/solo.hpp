// The world of a run that used no MPI: one rank, with nobody to wait for.
#pragma once

#include "replayer/world.hpp"

namespace skelcast::replayer {

/// A StartWorld. The world throws std::runtime_error when it is asked to send a message or to share a file.
[[nodiscard]] World* start_solo();

}  // namespace skelcast::replayer
