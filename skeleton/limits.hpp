// How large a skeleton may be. Skeletons come from users, so readers refuse anything past these limits.
#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>

#include "skeleton/operation.hpp"

namespace skelcast::skeleton::limits {

inline constexpr Rank kRanks = 1 << 17;
inline constexpr std::size_t kWindows = 1024;
/// Over all windows and ranks; a rank with nothing to do in a window counts as one.
inline constexpr std::size_t kOperations = 4'000'000;
/// All sizes, requests waited for and members of communicators together.
inline constexpr std::size_t kListEntries = 32'000'000;
inline constexpr std::size_t kFiles = 4096;
inline constexpr std::size_t kInputFingerprints = 256;
inline constexpr std::size_t kStatements = 4096;
inline constexpr std::uint32_t kLoopDepth = 32;
/// Names, arguments and warnings together.
inline constexpr std::size_t kTextBytes = std::size_t{16} << 20U;
inline constexpr std::size_t kStoredBytes = std::size_t{512} << 20U;

inline constexpr std::int32_t kTag = 32767;
inline constexpr RequestSlot kOpenRequests = 1U << 17U;
/// One message, block or file access: what an MPI count of bytes can hold.
inline constexpr std::uint64_t kTransferBytes = (std::uint64_t{1} << 31U) - 1;
inline constexpr std::uint64_t kFileOffset = std::uint64_t{1} << 60U;
inline constexpr std::uint64_t kWorkingSetBytes = std::uint64_t{1} << 44U;
inline constexpr std::uint64_t kFailedPolls = std::uint64_t{1} << 40U;
inline constexpr std::uint32_t kThreads = 4096;
inline constexpr std::chrono::nanoseconds kComputePhase = std::chrono::hours(24);
inline constexpr std::chrono::nanoseconds kRunTime = std::chrono::days(400);
inline constexpr double kWeight = 1e12;

}  // namespace skelcast::skeleton::limits
