// Writes traces in the tracer's format without MPI, for synthetic launches in tests and benchmarks.
#pragma once

#include <filesystem>

#include "skeleton/trace/trace.hpp"

namespace skelcast::skeleton::trace {

/// Creates `launch` if it is missing. Rank 0 also writes the progress file. Throws when it cannot write.
void write_rank(const std::filesystem::path& launch, const RankTrace& rank);

void write_launch(const std::filesystem::path& launch, const Trace& trace);

}  // namespace skelcast::skeleton::trace
