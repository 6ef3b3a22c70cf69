// Turns one rank's events into packed calls.
#pragma once

#include <cstdint>
#include <map>
#include <unordered_map>

#include "skeleton/matching/run.hpp"

namespace skelcast::skeleton::matching {

using CommunicatorIndices = std::unordered_map<trace::CommunicatorId, std::uint32_t>;

class CallPacker {
 public:
  /// `process` must have its header. Times become relative to `origin`.
  CallPacker(Process& process, trace::Time origin, const CommunicatorIndices& communicators)
      : process_(&process), origin_(origin), communicators_(&communicators) {}

  /// Appends to the process's calls, and ties waits to their operations.
  void append(const trace::Event& event);

  /// The call alone. An event that names an unknown communicator or peer keeps only its computation.
  [[nodiscard]] Call pack(const trace::Event& event);

  /// Clamped to the longest run, so that a damaged trace cannot overflow the arithmetic on times.
  [[nodiscard]] Duration since_origin(trace::Time time) const;

 private:
  struct OpenFile {
    std::uint32_t communicator = 0;
    std::uint64_t unsynced_bytes = 0;
  };

  void follow_file(const trace::Event& event, Call& call);
  void append_neighbour_messages(const trace::Event& event, Call exchange);

  Process* process_;
  trace::Time origin_;
  const CommunicatorIndices* communicators_;
  std::unordered_multimap<trace::RequestId, std::uint32_t> open_requests_;
  std::map<trace::FileId, OpenFile> files_;
};

}  // namespace skelcast::skeleton::matching
