// Notes which MPI this process has loaded, and its transport settings.
#pragma once

#include <string_view>

#include "trace/mpi_setup.hpp"

namespace skelcast::tracer {

/// `library` is the path by which the loader found it. Call after MPI_Init, which loads the transports.
[[nodiscard]] trace::MpiSetup describe_mpi(std::string_view library, trace::MpiAbi abi);

}  // namespace skelcast::tracer
