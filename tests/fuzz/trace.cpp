// Feeds the trace reader arbitrary bytes, both as they are and as the contents of a valid frame.
// What it accepts is built into a skeleton, as the worker would.
#include <zstd.h>

#include <cstddef>
#include <cstdint>
#include <stdexcept>
#include <tuple>
#include <vector>

#include "core/format_error.hpp"
#include "skeleton/build.hpp"
#include "trace/reader.hpp"

namespace {

using namespace skelcast::skeleton;
namespace trace = skelcast::trace;

/// Every rank of the launch is a copy of the one that was read.
void build_or_refuse(const trace::RankTrace& rank) {
  constexpr int kMostRanks = 4;
  if (rank.header.ranks > kMostRanks) return;
  trace::Trace launch;
  for (int copy = 0; copy < rank.header.ranks; ++copy) launch.ranks.emplace_back(rank).header.rank = copy;
  try {
    std::ignore = build_skeleton(launch);
  } catch (const std::runtime_error&) {
    // The worker passes this cause on to the job's owner.
  }
}

void read_or_refuse(std::span<const std::byte> contents) {
  try {
    build_or_refuse(trace::decode_rank(contents, "the input"));
  } catch (const skelcast::core::FormatError&) {
    // Refusing is right. Any other exception, or a crash, is a fault.
  }
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  read_or_refuse(std::as_bytes(std::span{data, size}));

  // Otherwise hardly any mutation would get past the checksum.
  std::vector<std::byte> frame(ZSTD_compressBound(size));
  frame.resize(ZSTD_compress(frame.data(), frame.size(), data, size, 1));
  read_or_refuse(frame);
  return 0;
}
