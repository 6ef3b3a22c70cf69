// Reads what the tracer wrote: a trace directory has one sub-directory for each MPI launch, with a file a
// rank. Files are replaced whole, so a launch can be read while it runs. They come from users, and are
// verified.
#pragma once

#include <cstddef>
#include <filesystem>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "trace/trace.hpp"

namespace skelcast::trace {

/// The launches under a SKELCAST_TRACE_DIR, earliest first. Empty when the directory does not exist.
[[nodiscard]] std::vector<std::filesystem::path> list_launches(const std::filesystem::path& trace_directory);

/// Whether a job that has ended can be read: nothing is in the directory, or every node has brought the last
/// version of every rank's file. It stays false if a node died, or a rank never wrote, so do not wait for
/// ever.
[[nodiscard]] bool has_arrived(const std::filesystem::path& trace_directory);

/// Throws, naming the rank, when its file is missing, damaged or newer.
[[nodiscard]] RankTrace read_rank(const std::filesystem::path& launch, Rank rank);

/// Rank 0's header and totals, from a small file that is refreshed every few seconds.
/// Nothing when it has not been written yet; throws when it is damaged.
[[nodiscard]] std::optional<Progress> read_progress(const std::filesystem::path& launch);

/// Decodes the contents of one rank's file. Errors start with `name`.
[[nodiscard]] RankTrace decode_rank(std::span<const std::byte> contents, std::string_view name);

}  // namespace skelcast::trace
