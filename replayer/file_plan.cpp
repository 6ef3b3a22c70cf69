#include "replayer/file_plan.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>
#include <stdexcept>

#include "replayer/rank_operations.hpp"

namespace skelcast::replayer {
namespace {

/// Regions begin at multiples of this, so that an access keeps its alignment to pages and blocks.
constexpr std::uint64_t kRegionAlignment = 64 << 10U;

}  // namespace

std::uint64_t FileLayout::position_of(const skeleton::FileAccess& access) const {
  if (access.action == skeleton::FileAction::read) return 0;
  return readable_bytes + access.offset % wrap_bytes;
}

std::uint64_t extent_of(const skeleton::FileAccess& access) {
  if (access.block_bytes == 0 || access.bytes == 0) return access.bytes;
  const std::uint64_t gaps = (access.bytes - 1) / access.block_bytes;
  const std::uint64_t gap = std::max(access.stride_bytes, access.block_bytes) - access.block_bytes;
  constexpr std::uint64_t kBeyondAnyCap = std::uint64_t{1} << 60U;
  if (gaps > 0 && gap > kBeyondAnyCap / gaps) return kBeyondAnyCap;
  return access.bytes + gaps * gap;
}

std::vector<FileLayout> plan_files(const skeleton::Skeleton& skeleton, std::uint64_t byte_cap) {
  std::vector<FileLayout> layouts(skeleton.files.size());
  std::vector<std::uint64_t> longest_write(layouts.size());
  std::vector<std::set<skeleton::Rank>> owners(layouts.size());
  for (skeleton::Rank rank = 0; rank < skeleton.ranks; ++rank) {
    for_each_of<skeleton::FileAccess>(skeleton, rank, [&](const skeleton::FileAccess& access) {
      FileLayout& layout = layouts[access.file];
      auto& longest =
          access.action == skeleton::FileAction::read ? layout.readable_bytes : longest_write[access.file];
      longest = std::max(longest, extent_of(access));
      layout.strided |= access.block_bytes > 0;
      layout.flushed |= access.action == skeleton::FileAction::sync;
      owners[access.file].insert(skeleton.files[access.file].communicator ? 0 : rank);
    });
  }

  double copies = 0;
  double needed = 0;
  for (std::size_t file = 0; file < layouts.size(); ++file) {
    layouts[file].readable_bytes = (layouts[file].readable_bytes / kRegionAlignment + 1) * kRegionAlignment;
    const auto count = static_cast<double>(owners[file].size());
    copies += count;
    needed +=
        count * static_cast<double>(layouts[file].readable_bytes + longest_write[file] + kRegionAlignment);
  }
  const double spare = static_cast<double>(byte_cap) - needed;
  if (spare < 0) {
    throw std::runtime_error(
        fmt::format("the skeleton's files need {:.0f} MiB of scratch space, but the cap is {} MiB; "
                    "raise --scratch-mib",
                    needed / (1U << 20U) + 1, byte_cap >> 20U));
  }
  for (std::size_t file = 0; file < layouts.size(); ++file) {
    if (owners[file].empty()) continue;
    layouts[file].wrap_bytes =
        (static_cast<std::uint64_t>(spare / copies) / kRegionAlignment + 1) * kRegionAlignment;
  }
  return layouts;
}

}  // namespace skelcast::replayer
