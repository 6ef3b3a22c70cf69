// A trace in memory: for each rank, who it was, totals of its whole run, and the events that were kept.
//
// Totals are always complete. Events are complete until the budget is reached, and from then on cover
// stretches of time that start at the same moments on every rank. Nothing here aligns clocks or matches
// ranks.
#pragma once

#include <bit>
#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "trace/course.hpp"
#include "trace/event.hpp"
#include "trace/mpi_setup.hpp"

namespace skelcast::trace {

/// A file that the rank read, or that its arguments name, and that it did not change.
struct InputFile {
  std::uint64_t size = 0;
  std::uint64_t fingerprint = 0;  ///< Of its size and of the bytes at both ends.

  auto operator<=>(const InputFile&) const = default;
};

/// What was run. Arguments and inputs are kept as hashes only.
struct RunIdentity {
  std::string program;  ///< For people: the file name of the executable, or of an interpreter's script.
  std::string command;  ///< argv[0] as it was given.
  std::string
      build_id;  ///< Hexadecimal: the GNU build id, or else a fingerprint of the script or executable.
  std::uint32_t argument_count = 0;  ///< Words after argv[0].
  std::uint64_t arguments_hash = 0;
  std::vector<InputFile> inputs;  ///< Sorted. Often only rank 0 reads any.

  bool operator==(const RunIdentity&) const = default;
};

enum class CounterSource : std::uint8_t { cpu_time, papi, kernel };

/// Reasons to trust a trace less.
struct Flags {
  bool partial = false;            ///< MPI_Finalize was not reached: still running, killed or aborted.
  bool concurrent_calls = false;   ///< Threads were in MPI at once, so their events are interleaved.
  bool tables_overflowed = false;  ///< Too many channels, requests or groups: some calls were only counted.
  bool monitored = false;          ///< Only markers were counted, and only on rank 0.

  bool operator==(const Flags&) const = default;
};

struct Header {
  RunIdentity identity;
  Rank rank = 0;
  std::int32_t ranks = 0;
  std::int32_t threads = 1;  ///< Those that did a real share of the work.
  std::string host;
  Time process_start;  ///< Good to 10 ms.
  Time init_start;     ///< MPI_Init was called.
  Time init_end;       ///< MPI_Init returned, at nearly the same moment on all ranks. Tracing starts here.
  Time end;            ///< MPI_Finalize was called or, in a partial trace, the last flush.
  Duration cpu_before_tracing{};  ///< From process_start to init_start.
  CounterSource counter_source = CounterSource::cpu_time;
  Flags flags;
  MpiSetup mpi;  ///< On rank 0 only.

  bool operator==(const Header&) const = default;
};

/// What a rank did over some time. Bytes are sums of Event::bytes.
struct Activity {
  std::uint64_t operations = 0;  ///< Events other than waits, probes and `none`.
  std::uint64_t sent_bytes = 0;
  std::uint64_t collective_bytes = 0;
  std::uint64_t read_bytes = 0;
  std::uint64_t written_bytes = 0;
  Duration communication{};  ///< Inside MPI, failed polls included and MPI-IO left out.
  Duration file_io{};

  Activity& operator+=(const Activity& other);
  bool operator==(const Activity&) const = default;
};

/// The whole run in equal bins from Header::init_end. A call counts in the bin in which it returned.
struct Timeline {
  Duration bin_width{};
  std::vector<Activity> bins;

  bool operator==(const Timeline&) const = default;
};

/// Sizes from 2^(n-1) to 2^n - 1 bytes are class n.
[[nodiscard]] constexpr std::uint8_t size_class_of(std::uint64_t bytes) {
  return static_cast<std::uint8_t>(std::bit_width(bytes));
}

/// Every operation of one kind and size class in the whole run.
struct SizeClassTotal {
  Operation operation = Operation::none;
  std::uint8_t size_class = 0;
  std::uint64_t count = 0;
  std::uint64_t bytes = 0;
  Duration time{};  ///< Inside the calls themselves, without the waits of non-blocking ones.

  bool operator==(const SizeClassTotal&) const = default;
};

/// The memory that the process touched during `window`, from the kernel's referenced bits.
struct WorkingSetSample {
  Time time;
  Duration window{};
  std::uint64_t bytes = 0;

  bool operator==(const WorkingSetSample&) const = default;
};

struct Totals {
  std::map<std::string, std::uint64_t> calls;             ///< Such as {"MPI_Send", 812}. Failed polls count.
  std::map<std::string, std::uint64_t> unmodelled_calls;  ///< Those of `calls` that communicated unrecorded.
  std::uint64_t failed_polls = 0;
  Duration cpu{};              ///< Of all threads since MPI_Init, waiting in MPI included.
  Duration run_queue_delay{};  ///< The main thread was preempted or throttled, as opposed to asleep.
  std::vector<WorkingSetSample> working_sets;  ///< In order of time.
  std::uint64_t peak_resident_bytes = 0;
  Activity activity;
  Timeline timeline;
  std::vector<SizeClassTotal> size_classes;
  Course course;  ///< On rank 0 only, from Header::init_end.

  bool operator==(const Totals&) const = default;
};

struct Communicator {
  CommunicatorId id = CommunicatorId::none;
  std::vector<Rank> members;  ///< In the communicator's order. Both groups of an intercommunicator.

  bool operator==(const Communicator&) const = default;
};

struct TimeRange {
  Time begin;
  Time end;

  bool operator==(const TimeRange&) const = default;
};

/// Operations of at least this size are sampled by size as well as by time.
inline constexpr std::uint64_t kHeavyBytes = std::uint64_t{16} << 10U;

struct RankTrace {
  Header header;
  Totals totals;

  /// Those that the events name. MPI_COMM_WORLD, whose members are 0 to ranks - 1, is left out.
  std::vector<Communicator> communicators;

  /// Every event whose call or computation overlaps one of these is in `events`. A run within the budget
  /// has one range, from init_end to end. Otherwise ranges begin at the same moments on all ranks and end
  /// where each rank's quota ran out, so use what the ranks share. Each is a sample of the time until the
  /// next.
  std::vector<TimeRange> kept;

  /// In the order of the calls. An operation posted outside `kept` is here too if its wait is, with no
  /// compute.
  std::vector<Event> events;

  /// Examples from the whole run of each heavy entry of Totals::size_classes, so that a rare one is not
  /// missed: the first few, then ever fewer. Members of a collective of one size choose the same ones. They
  /// have no compute or request, and may repeat `events`. Empty when every event was kept.
  std::vector<Event> heavy_examples;

  bool operator==(const RankTrace&) const = default;
};

/// One MPI launch, indexed by rank.
struct Trace {
  std::vector<RankTrace> ranks;

  bool operator==(const Trace&) const = default;
};

/// What a running rank has done so far.
struct Progress {
  Header header;
  Totals totals;
};

}  // namespace skelcast::trace
