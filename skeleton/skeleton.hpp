// A skeleton: a weighted sample of windows of one run, as data for an interpreter.
//
// The run's time on a target is estimated as
//   traced_time + sum over windows of weight * (replay on the target - replay on the reference).
// Each window is closed: it can run alone, in any order, and cannot deadlock even with synchronous sends.
#pragma once

#include <algorithm>
#include <chrono>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "skeleton/farm.hpp"
#include "skeleton/operation.hpp"
#include "skeleton/program/logical_program.hpp"
#include "skeleton/program/pattern.hpp"
#include "trace/code_mix.hpp"
#include "trace/course.hpp"
#include "trace/mpi_setup.hpp"

namespace skelcast::skeleton {

/// World ranks in the communicator's own order.
struct Communicator {
  std::vector<Rank> members;

  bool operator==(const Communicator&) const = default;
};

/// A file that the windows use. Its path is never kept.
struct File {
  /// MPI-IO: one file that this communicator's members share. Empty for POSIX: a file of each rank's own.
  std::optional<std::uint32_t> communicator{};
  bool synchronous = false;  ///< Opened with O_SYNC, O_DSYNC or O_DIRECT: writes reach the device at once.

  bool operator==(const File&) const = default;
};

/// One slice of the run. All ranks start it together, and it ends when the last has finished.
struct Window {
  double weight = 1;                        ///< How many times this window counts in the whole run.
  std::uint32_t stratum = 0;                ///< Index into Skeleton::strata.
  std::chrono::nanoseconds traced_start{};  ///< Since MPI_Init. Windows are stored in this order.
  std::chrono::nanoseconds traced_duration{};
  std::vector<std::vector<Operation>> operations;  ///< By rank.

  bool operator==(const Window&) const = default;
};

/// A group of like slices, from which at least one window was drawn.
struct Stratum {
  double slices = 1;  ///< In the whole run. Equal to the number of its windows when nothing was left out.
  std::chrono::nanoseconds traced_time{};  ///< Of all those slices.

  bool operator==(const Stratum&) const = default;
};

/// What the whole run did, sampled or not. Summed over the ranks unless stated.
struct Totals {
  std::chrono::nanoseconds compute_time{};  ///< Wall time outside MPI and file calls.
  std::chrono::nanoseconds cpu_time{};      ///< CPU time in those phases, all threads.
  std::chrono::nanoseconds communication_time{};
  std::chrono::nanoseconds io_time{};
  std::uint64_t messages = 0;
  std::uint64_t message_bytes = 0;
  std::uint64_t collectives = 0;  ///< Calls, so one for each member.
  std::uint64_t collective_bytes = 0;
  std::uint64_t read_bytes = 0;
  std::uint64_t written_bytes = 0;
  std::uint64_t syncs = 0;
  std::map<std::string, std::uint64_t> calls;  ///< Rank 0 only, by name, such as "MPI_Send".

  bool operator==(const Totals&) const = default;
};

/// What ran. Equal digests mean the same work.
struct RunIdentity {
  std::string program;  ///< The file name of the executable, or of an interpreter's script.
  std::string command;  ///< argv[0] as it was given. The arguments' text is never kept.
  std::uint32_t argument_count = 0;
  std::string program_digest;  ///< Hexadecimal: of the build id, or of the script.
  std::string input_digest;    ///< Hexadecimal: of the arguments and the inputs' fingerprints.
  std::uint32_t threads = 1;   ///< A rank.
  /// What `input_digest` was made of, by which a job's script can be matched with it. Those of rank 0's
  /// arguments, and of the files that any rank read, in rising order.
  std::uint64_t arguments_hash = 0;
  std::vector<std::uint64_t> input_fingerprints;

  bool operator==(const RunIdentity&) const = default;
};

/// Where the ranks ran. The reference replay needs the same layout.
struct Layout {
  std::vector<std::string> hosts;
  std::vector<std::uint32_t> host_of_rank;  ///< Indices into `hosts`.

  bool operator==(const Layout&) const = default;
};

/// Why a skeleton deserves less trust than usual.
enum class Doubt : std::uint8_t {
  partial_trace,      ///< The job ended before MPI_Finalize, so the traced time is a lower bound.
  unmodelled_calls,   ///< It communicated in ways that the windows leave out, such as MPI_Put.
  unmatched_events,   ///< Some sends, receives or collectives had no partner in the trace.
  unbalanced_sample,  ///< The weighted windows miss the run's totals of bytes or work.
  concurrent_calls,   ///< Several threads of a rank called MPI; the windows run them in sequence.
  over_budget,        ///< The smallest faithful sample takes longer than the probe budget.
  unknown_code,       ///< Its addresses could not be sampled.
};

struct Warning {
  Doubt doubt = Doubt::partial_trace;
  std::string text;

  bool operator==(const Warning&) const = default;
};

struct Skeleton {
  RunIdentity identity;
  Rank ranks = 0;
  Layout layout;
  std::chrono::nanoseconds traced_time{};  ///< From the end of MPI_Init to MPI_Finalize.
  /// The whole launch, start-up and exit included. The builder sets what the trace shows of it;
  /// `skelcast record` replaces that with the launcher's wall time.
  std::chrono::nanoseconds launch_time{};
  /// The part of `launch_time` before the last rank called MPI_Init, and the CPU time that it used by then.
  std::chrono::nanoseconds time_before_init{};
  std::chrono::nanoseconds cpu_before_init{};
  /// The part of `launch_time` in which the run waited for storage, and its replays meet only the page cache.
  std::chrono::nanoseconds storage_wait{};
  Totals totals;
  /// False for a run that was only watched: one rank, whose windows hold computing and POSIX file accesses.
  bool uses_mpi = true;
  trace::MpiSetup mpi;  ///< What rank 0 ran under, and so what a replay runs under.
  /// Of every compute phase. Where it is empty, four general kernels stand in.
  trace::CodeMix mix;

  std::vector<Communicator> communicators;  ///< The first is the world.
  std::vector<File> files;
  std::vector<Stratum> strata;
  std::vector<Window> windows;

  Pattern pattern;
  LogicalProgram program;
  /// Of rank 0, or of all that was watched. Empty in a skeleton of version 1.
  trace::Course course;
  std::optional<Farm> farm;
  std::vector<Warning> warnings;

  /// The encoded result of the replay where the trace was taken; empty until it has run.
  std::vector<std::uint8_t> reference_replay;

  bool operator==(const Skeleton&) const = default;

  /// Code that was not seen may need anything. Skeletons from before there was a watcher are all of MPI.
  [[nodiscard]] trace::InstructionSet may_need() const {
    const bool is_unseen = mix.empty() ? !uses_mpi : mix.unknown_share() > 0.25;
    return is_unseen ? trace::InstructionSet::avx512 : mix.may_need;
  }

  /// The part of the start-up that no faster CPU shortens, where a busy rank got `cpu_share` of a core.
  [[nodiscard]] std::chrono::duration<double> idle_before_init(double cpu_share) const {
    return std::max(time_before_init - cpu_before_init / cpu_share, 0.0 * time_before_init);
  }
};

}  // namespace skelcast::skeleton
