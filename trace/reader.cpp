// Finds launches and their ranks' files.
#include "trace/reader.hpp"

#include <fmt/core.h>
#include <sys/stat.h>

#include <algorithm>
#include <utility>

#include "core/files.hpp"
#include "core/format_error.hpp"
#include "trace/layout.hpp"

namespace skelcast::trace {
namespace {

namespace fs = std::filesystem;

RankTrace read_trace_file(const fs::path& launch, const std::string& file, const std::string& name) {
  struct stat status {};
  if (::stat(launch.c_str(), &status) != 0) core::throw_errno("cannot open " + launch.string());
  const std::string contents = core::read_owned_file(launch / file, status.st_uid, kMaxFileBytes);
  return decode_rank(std::as_bytes(std::span{contents}), name);
}

/// A launch without readable progress sorts last. Reading it then says what is wrong.
Time start_of_launch(const fs::path& launch) {
  try {
    const std::optional<Progress> progress = read_progress(launch);
    return progress ? progress->header.init_start : Time::max();
  } catch (const std::runtime_error&) {
    return Time::max();
  }
}

/// A node that has not begun to deliver has left no mark, and shows only in the ranks that are missing.
bool has_every_rank(const fs::path& launch) {
  const std::optional<Progress> progress = read_progress(launch);
  if (progress && progress->header.flags.monitored) return true;
  if (!fs::exists(launch / rank_file_name(0))) return false;
  const Rank ranks = progress ? progress->header.ranks : read_rank(launch, 0).header.ranks;
  for (Rank rank = 1; rank < ranks; ++rank) {
    if (!fs::exists(launch / rank_file_name(rank))) return false;
  }
  return true;
}

bool is_being_delivered(const fs::path& trace_directory) {
  return std::ranges::any_of(fs::directory_iterator{trace_directory}, [](const fs::directory_entry& entry) {
    return entry.path().filename().native().starts_with(kArrivingPrefix);
  });
}

}  // namespace

bool has_arrived(const fs::path& trace_directory) try {
  if (!fs::is_directory(trace_directory)) return true;
  // In this order, since a node leaves its mark before its first file.
  return std::ranges::all_of(list_launches(trace_directory), has_every_rank) &&
         !is_being_delivered(trace_directory);
} catch (const std::runtime_error&) {
  // Waiting would not mend it, and reading it will say what is wrong.
  return true;
}

std::vector<fs::path> list_launches(const fs::path& trace_directory) {
  if (!fs::is_directory(trace_directory)) return {};

  std::vector<std::pair<Time, fs::path>> dated;
  for (const fs::directory_entry& entry : fs::directory_iterator{trace_directory}) {
    if (!fs::is_directory(entry.symlink_status())) continue;
    // A launch that ended before its first flush, or found the disk full, leaves an empty directory.
    if (!fs::is_empty(entry.path())) dated.emplace_back(start_of_launch(entry.path()), entry.path());
  }
  std::sort(dated.begin(), dated.end());

  std::vector<fs::path> launches;
  launches.reserve(dated.size());
  for (auto& [start, launch] : dated) launches.push_back(std::move(launch));
  return launches;
}

RankTrace read_rank(const fs::path& launch, Rank rank) {
  const std::string name = fmt::format("the trace of rank {} in {}", rank, launch.string());
  if (!fs::exists(fs::symlink_status(launch / rank_file_name(rank)))) {
    throw core::FormatError{name + " is missing; check that every rank was traced and could write there"};
  }
  RankTrace trace = read_trace_file(launch, rank_file_name(rank), name);
  if (trace.header.rank != rank) {
    throw core::FormatError{fmt::format("{} holds rank {}; record the run again", name, trace.header.rank)};
  }
  return trace;
}

std::optional<Progress> read_progress(const fs::path& launch) {
  if (!fs::exists(launch / kProgressFileName)) return std::nullopt;
  RankTrace first = read_trace_file(launch, kProgressFileName, (launch / kProgressFileName).string());
  return Progress{std::move(first.header), std::move(first.totals)};
}

}  // namespace skelcast::trace
