// Events as the recorder holds them: entries of one size, so that a budget in entries is a budget in bytes.
#pragma once

#include <array>
#include <span>
#include <variant>
#include <vector>

#include "tracer/recorder/types.hpp"

namespace skelcast::tracer {

/// An index into the recorder's table of member lists.
using GroupIndex = std::uint16_t;

/// What every event has. The fields mean what they do in trace::Event.
struct Record {
  Time start;
  Time end;
  Duration compute{};
  Time posted;  ///< Of a completion: when its operation started.
  CommunicatorId communicator = CommunicatorId::none;
  std::uint64_t sequence = 0;
  std::uint64_t bytes = 0;
  Rank peer = trace::kNoRank;
  std::int32_t tag = 0;
  RequestId request = RequestId::none;
  GroupIndex group = 0;
  Operation operation = Operation::none;
  bool synchronous : 1 = false;
  bool varying : 1 = false;
  bool same_call : 1 = false;
  /// This is the wait for `operation`, which it describes in full because the posting may not be kept.
  bool completion : 1 = false;
};

using ShareTriple = std::array<trace::Share, 3>;

/// An event is its rarer details, if any, and then its Record.
using Entry = std::variant<Record, trace::Compute, trace::FileAccess, ShareTriple>;
static_assert(sizeof(Entry) <= 80, "the memory budget assumes this size");

struct Details {
  const trace::Compute* compute = nullptr;
  const trace::FileAccess* file = nullptr;
  std::span<const trace::Share> shares;

  [[nodiscard]] std::size_t entries() const {
    constexpr std::size_t kPerEntry = std::tuple_size_v<ShareTriple>;
    return (compute != nullptr ? 1 : 0) + (file != nullptr ? 1 : 0) +
           (shares.size() + kPerEntry - 1) / kPerEntry;
  }
};

void append_event(std::vector<Entry>& entries, const Record& record, const Details& details);

/// Turns entries back into events, a batch at a time. A batch may end in the middle of an event.
class EntryExpander {
 public:
  void expand(std::span<const Entry> entries, std::vector<trace::Event>& events);

 private:
  void finish_event(const Record& record, std::vector<trace::Event>& events);

  trace::Event unfinished_;
  bool measured_ = false;
};

}  // namespace skelcast::tracer
