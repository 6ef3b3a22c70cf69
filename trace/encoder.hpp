// Encodes one rank's file piece by piece, so that the tracer never holds a second copy of its events.
// It is compiled into the tracer too, and so uses nothing but FlatBuffers and zstd.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "trace/trace.hpp"

namespace skelcast::trace {

/// Communicators that have the same members.
struct Group {
  std::vector<Rank> members;
  std::vector<CommunicatorId> communicators;
};

enum class EventList : std::uint8_t { events, heavy_examples };

/// The file is the results of these calls in order: any number of batches, then one summary.
class Encoder {
 public:
  /// Enough to compress well, and little enough that a flush takes only a small part of the tracer's heap.
  static constexpr std::size_t kBatchSize = 256;

  [[nodiscard]] std::vector<std::byte> batch(EventList list, std::span<const Event> events);

  [[nodiscard]] std::vector<std::byte> summary(const Progress& progress, std::span<const Group> groups = {},
                                               std::span<const TimeRange> kept = {}) const;

 private:
  std::uint64_t call_count_ = 0;
};

}  // namespace skelcast::trace
