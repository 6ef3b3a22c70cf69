// How large a skeleton may be. Skeletons come from users, so readers refuse anything past these limits.
#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>

#include "skeleton/operation.hpp"

namespace skelcast::skeleton::limits {

inline constexpr Rank ranks = 1 << 17;
inline constexpr std::size_t windows = 1024;
/// Over all windows and ranks; a rank with nothing to do in a window counts as one.
inline constexpr std::size_t operations = 4'000'000;
/// All sizes, requests waited for and members of communicators together.
inline constexpr std::size_t list_entries = 32'000'000;
inline constexpr std::size_t files = 4096;
inline constexpr std::size_t statements = 4096;
inline constexpr std::uint32_t loop_depth = 32;
/// Names, arguments and warnings together.
inline constexpr std::size_t text_bytes = std::size_t{16} << 20U;
inline constexpr std::size_t stored_bytes = std::size_t{512} << 20U;

inline constexpr std::int32_t tag = 32767;
inline constexpr RequestSlot open_requests = 1U << 17U;
/// One message, block or file access: what an MPI count of bytes can hold.
inline constexpr std::uint64_t transfer_bytes = (std::uint64_t{1} << 31U) - 1;
inline constexpr std::uint64_t file_offset = std::uint64_t{1} << 60U;
inline constexpr std::uint64_t working_set_bytes = std::uint64_t{1} << 44U;
inline constexpr std::uint64_t failed_polls = std::uint64_t{1} << 40U;
inline constexpr std::uint32_t threads = 4096;
inline constexpr std::chrono::nanoseconds compute_phase = std::chrono::hours(24);
inline constexpr std::chrono::nanoseconds run_time = std::chrono::days(400);
inline constexpr double weight = 1e12;

}  // namespace skelcast::skeleton::limits
