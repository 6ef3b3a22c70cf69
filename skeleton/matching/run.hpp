// A launch as the builder works on it: every rank's kept calls, packed tightly enough for thousands of ranks,
// on one time axis that starts when MPI_Init returned.
#pragma once

#include <chrono>
#include <cstdint>
#include <limits>
#include <map>
#include <span>
#include <vector>

#include "skeleton/matching/spans.hpp"
#include "skeleton/skeleton.hpp"
#include "trace/trace.hpp"

namespace skelcast::skeleton::matching {

inline constexpr std::uint32_t kNoIndex = std::numeric_limits<std::uint32_t>::max();

/// The computation that ends where a call starts. Busy waiting is in none of the shares.
struct Gap {
  Duration wall{};
  float cpu_share = 0;  ///< Of `wall`; above 1 with threads.
  float off_cpu_share = 0;
  float working_set_bytes = 0;
  float failed_polls = 0;  ///< Only those with work between them.
};

/// What few calls have.
struct Detail {
  trace::Counters counters;
  std::vector<trace::Share> shares;
  trace::FileAccess file;
};

struct Call {
  Duration start{};
  Duration end{};
  Gap gap;
  std::uint64_t bytes = 0;  ///< For a sync, those written since the last one.
  std::uint64_t sequence = 0;
  Rank peer = trace::kNoRank;
  std::int32_t tag = 0;
  std::uint32_t communicator = 0;  ///< Index into Run::communicators.
  std::uint32_t wait = kNoIndex;   ///< The rank's call that completed this non-blocking one, if it was kept.
  std::uint32_t meeting = kNoIndex;
  std::uint32_t detail = kNoIndex;
  trace::Operation operation = trace::Operation::none;
  bool blocking : 1 = true;
  bool synchronous : 1 = false;
  bool varying : 1 = false;
  bool same_call : 1 = false;
  bool collective : 1 = false;  ///< Every member of the communicator takes part.
  bool derived : 1 = false;     ///< One of the messages that stand for a neighbourhood collective.
};

struct Process {
  trace::Header header;
  Span lifetime;  ///< From MPI_Init to MPI_Finalize, or to the last flush.
  std::vector<Span> kept;
  std::vector<Call> calls;
  std::vector<Detail> details;

  [[nodiscard]] const Detail& detail_of(const Call& call) const {
    static const Detail nothing;
    return call.detail == kNoIndex ? nothing : details[call.detail];
  }
};

struct CallRef {
  Rank rank = 0;
  std::uint32_t index = 0;
};

/// A whole communication or file access.
struct Meeting {
  Duration posted{};  ///< When its last member posted it, which decides its slice.
  std::uint32_t first_member = 0;
  std::uint32_t member_count = 0;
};

/// Operations of one kind and size class, as the tracer totals them.
using SizeClass = std::pair<trace::Operation, std::uint8_t>;

struct ClassTotal {
  double count = 0;
  double bytes = 0;
};

struct Run {
  std::vector<Process> ranks;
  std::vector<Communicator> communicators;  ///< The first is the world. Equal groups may repeat.

  /// Of the whole run, kept or not, over all ranks.
  Totals totals;
  trace::Course course;
  std::map<SizeClass, ClassTotal> size_classes;
  std::map<std::string, std::uint64_t> unmodelled_calls;
  /// For each heavy size class, one example from every rank that has any.
  std::map<SizeClass, std::vector<std::pair<Rank, Call>>> heavy_examples;

  std::vector<Meeting> meetings;
  std::vector<CallRef> meeting_members;
  std::uint64_t unmatched_calls = 0;

  [[nodiscard]] const Process& rank(Rank number) const { return ranks[static_cast<std::size_t>(number)]; }
  [[nodiscard]] Process& rank(Rank number) { return ranks[static_cast<std::size_t>(number)]; }
  [[nodiscard]] Rank size() const { return static_cast<Rank>(ranks.size()); }
  [[nodiscard]] const Call& call(CallRef place) const { return rank(place.rank).calls[place.index]; }

  /// In order of rank.
  [[nodiscard]] std::span<const CallRef> members(const Meeting& meeting) const {
    return std::span(meeting_members).subspan(meeting.first_member, meeting.member_count);
  }

  /// The call in which an operation completed: itself, or its wait. Null if that was not kept.
  [[nodiscard]] const Call* completion(CallRef place) const {
    const Call& posted = call(place);
    if (posted.blocking) return &posted;
    return posted.wait == kNoIndex ? nullptr : &rank(place.rank).calls[posted.wait];
  }
};

}  // namespace skelcast::skeleton::matching
