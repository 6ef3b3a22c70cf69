#include "replayer/file_player.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "replayer/rank_operations.hpp"

namespace skelcast::replayer {
namespace {

using skeleton::FileAccess;
using skeleton::FileAction;

constexpr std::uint64_t kFillerBytes = 1 << 20U;

std::size_t largest_transfer(const skeleton::Skeleton& skeleton, skeleton::Rank rank) {
  std::uint64_t largest = kFillerBytes;
  for_each_of<FileAccess>(skeleton, rank, [&](const FileAccess& access) {
    if (access.action != FileAction::sync) largest = std::max(largest, access.bytes);
  });
  return largest;
}

}  // namespace

FilePlayer::FilePlayer(const skeleton::Skeleton& skeleton, skeleton::Rank rank,
                       const Communicators& communicators, const std::filesystem::path& directory,
                       std::uint64_t byte_cap)
    : buffer_(largest_transfer(skeleton, rank)) {
  std::set<std::uint32_t> used;
  std::set<std::uint32_t> read;
  for_each_of<FileAccess>(skeleton, rank, [&](const FileAccess& access) {
    used.insert(access.file);
    if (access.action == FileAction::read) read.insert(access.file);
  });

  const std::vector<FileLayout> layouts = plan_files(skeleton, byte_cap);
  for (std::uint32_t index = 0; index < layouts.size(); ++index) {
    const auto& [communicator, synchronous] = skeleton.files[index];
    OpenFile open{.layout = layouts[index]};
    if (!communicator && used.contains(index)) {
      open.file = open_posix_file(directory / fmt::format("file{}.rank{}", index, rank), synchronous);
    } else if (communicator && open.layout.wrap_bytes > 0) {
      open.file = communicators.open_shared_file(directory / fmt::format("file{}", index), *communicator,
                                                 open.layout.strided);
      open.rank_offset = open.layout.wrap_bytes / (skeleton.ranks + 1) * (rank + 1);
    }
    if (!open.file) continue;
    if (read.contains(index)) write_filler(open, 0, open.layout.readable_bytes);
    if (open.layout.flushed) open.file->sync();
    files_.emplace(index, std::move(open));
  }
}

void FilePlayer::write_filler(OpenFile& open, std::uint64_t position, std::uint64_t bytes) {
  for (std::uint64_t done = 0; done < bytes; done += kFillerBytes) {
    open.file->transfer({.offset = position + done, .bytes = std::min(kFillerBytes, bytes - done)},
                        buffer_.data());
  }
}

void FilePlayer::run(const FileAccess& access) {
  OpenFile& open = files_.at(access.file);
  if (access.action == FileAction::sync) {
    // A sync costs what is waiting to be written, and some of those writes fell in slices that were not
    // drawn.
    const std::uint64_t missing = access.bytes - std::min(access.bytes, open.unsynced_bytes);
    const std::uint64_t unused = open.rank_offset + open.layout.wrap_bytes / 2;
    write_filler(open, open.layout.position_of({.offset = unused}), missing);
    open.file->sync();
    open.unsynced_bytes = 0;
    return;
  }
  FileAccess placed = access;
  placed.offset = open.layout.position_of(access);
  open.file->transfer(placed, buffer_.data());
  if (access.action == FileAction::write) open.unsynced_bytes += access.bytes;
}

void FilePlayer::discard_writes(const skeleton::Window& window) {
  std::set<std::uint32_t> written;
  for_each_of<FileAccess>(window, [&](const FileAccess& access) {
    if (access.action != FileAction::read && files_.contains(access.file)) written.insert(access.file);
  });
  for (const std::uint32_t index : written) {
    OpenFile& open = files_.at(index);
    open.file->truncate(open.layout.readable_bytes);
    open.unsynced_bytes = 0;
  }
}

}  // namespace skelcast::replayer
