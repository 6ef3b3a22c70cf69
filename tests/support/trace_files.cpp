#include "tests/support/trace_files.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <fstream>
#include <stdexcept>

#include "trace/encoder.hpp"
#include "trace/layout.hpp"
#include "trace/reader.hpp"

namespace skelcast::trace {
namespace {

using Frames = std::vector<std::vector<std::byte>>;

void write_frames(const std::filesystem::path& path, const Frames& frames) {
  std::ofstream file{path, std::ios::binary};
  for (const auto& frame : frames) {
    file.write(reinterpret_cast<const char*>(frame.data()), static_cast<std::streamsize>(frame.size()));
  }
  file.close();
  if (!file) {
    throw std::runtime_error{
        fmt::format("cannot write {}; check its directory and free space", path.string())};
  }
}

void append_batches(Frames& frames, Encoder& encoder, EventList list, std::span<const Event> events) {
  while (!events.empty()) {
    const std::size_t size = std::min(events.size(), Encoder::kBatchSize);
    frames.push_back(encoder.batch(list, events.first(size)));
    events = events.subspan(size);
  }
}

}  // namespace

void write_rank(const std::filesystem::path& launch, const RankTrace& rank) {
  std::vector<Group> groups;
  groups.reserve(rank.communicators.size());
  for (const Communicator& communicator : rank.communicators) {
    groups.push_back({communicator.members, {communicator.id}});
  }
  const Progress progress{rank.header, rank.totals};

  Encoder encoder;
  Frames frames;
  append_batches(frames, encoder, EventList::events, rank.events);
  append_batches(frames, encoder, EventList::heavy_examples, rank.heavy_examples);
  frames.push_back(encoder.summary(progress, groups, rank.kept));

  std::filesystem::create_directories(launch);
  write_frames(launch / rank_file_name(rank.header.rank), frames);
  if (rank.header.rank == 0) write_frames(launch / kProgressFileName, {Encoder{}.summary(progress)});
}

void write_launch(const std::filesystem::path& launch, const Trace& trace) {
  for (const RankTrace& rank : trace.ranks) write_rank(launch, rank);
}

Trace read_launch(const std::filesystem::path& launch) {
  Trace trace{{read_rank(launch, 0)}};
  const Rank ranks = trace.ranks.front().header.ranks;
  for (Rank rank = 1; rank < ranks; ++rank) trace.ranks.push_back(read_rank(launch, rank));
  return trace;
}

}  // namespace skelcast::trace
