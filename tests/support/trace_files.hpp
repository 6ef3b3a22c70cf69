// Whole launches in the tracer's format, written without MPI and read back into memory.
#pragma once

#include <filesystem>

#include "trace/trace.hpp"

namespace skelcast::trace {

/// Creates `launch` if it is missing. Rank 0 also writes the progress file. Throws when it cannot write.
void write_rank(const std::filesystem::path& launch, const RankTrace& rank);

void write_launch(const std::filesystem::path& launch, const Trace& trace);

[[nodiscard]] Trace read_launch(const std::filesystem::path& launch);

}  // namespace skelcast::trace
