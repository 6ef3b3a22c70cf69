// One thing that a rank did, and the computation that led up to it.
//
// Hundreds of MPI and file calls reduce to these few operations. Handles are gone: peers are ranks of
// MPI_COMM_WORLD, datatypes are bytes, and wildcards are what they matched.
#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <string_view>
#include <vector>

namespace skelcast::trace {

using Duration = std::chrono::nanoseconds;

/// A reading of one rank's own wall clock. It never steps back, but nodes may disagree by any amount.
using Time = std::chrono::sys_time<Duration>;

/// A rank of MPI_COMM_WORLD.
using Rank = std::int32_t;
inline constexpr Rank kNoRank = -1;

/// The same on every member, and never reused within a launch.
enum class CommunicatorId : std::uint64_t { none = 0, world = 1 };

/// Pairs a non-blocking operation with its wait, within one rank.
enum class RequestId : std::uint32_t { none = 0 };

/// The same on every rank that uses the file. It is a hash: no path is recorded.
enum class FileId : std::uint64_t { none = 0 };

/// Stands for a sequence number that the tracer had no room to keep.
inline constexpr std::uint64_t kNoSequence = std::numeric_limits<std::uint64_t>::max();

/// The values are stored in traces: add new ones at the end.
enum class Operation : std::uint8_t {
  none,  ///< Only carries its computation: the end of the run, a cancelled receive, an unmodelled call.
  send,
  receive,
  probe,  ///< Saw the message that `sequence` names arrive, and left it for a later receive.
  wait,   ///< Completed `request`, by any call of the Wait or Test families.
  barrier,
  broadcast,
  reduce,
  allreduce,
  scan,
  reduce_scatter,
  gather,
  scatter,
  allgather,
  alltoall,
  neighbour_exchange,   ///< Any neighbourhood collective.
  create_communicator,  ///< A collective over the parent, which is `communicator`.
  file_open,            ///< MPI-IO only, as is file_close.
  file_close,
  file_read,
  file_write,
  file_sync,
};
inline constexpr std::size_t kOperationCount = static_cast<std::size_t>(Operation::file_sync) + 1;

[[nodiscard]] std::string_view name_of(Operation operation);

[[nodiscard]] constexpr bool is_file_operation(Operation operation) {
  return operation >= Operation::file_open;
}

/// Hardware counts of the thread that initialised MPI.
struct Counters {
  std::uint64_t instructions = 0;
  std::uint64_t cycles = 0;
  std::uint64_t floating_point_operations = 0;
  std::uint64_t cache_misses = 0;  ///< Of the last level.

  bool operator==(const Counters&) const = default;
};

/// What a rank did between the end of one event and the start of the next.
struct Compute {
  Duration wall{};
  Duration cpu{};  ///< Of all threads, so it can exceed `wall`. Equals `wall` in phases too short to measure.
  Duration polling{};  ///< The part of `wall`, and of `cpu`, spent inside failed polls: waiting, not work.
  std::uint64_t failed_polls = 0;
  std::uint64_t working_set_bytes = 0;  ///< From the sample nearest in time; 0 if there is none.
  Counters counters;                    ///< Zero without PAPI, and in phases too short to measure.

  bool operator==(const Compute&) const = default;
};

/// What one rank exchanged with one peer in a collective whose sizes vary.
struct Share {
  Rank peer = kNoRank;
  std::uint64_t sent_bytes = 0;
  std::uint64_t received_bytes = 0;

  bool operator==(const Share&) const = default;
};

enum class FileInterface : std::uint8_t { posix, mpi_independent, mpi_collective };

/// Where a file operation fell. A strided view moves `block_bytes` at the start of every `stride_bytes`.
struct FileAccess {
  FileId id = FileId::none;
  FileInterface interface = FileInterface::posix;
  bool direct = false;            ///< Opened with O_DIRECT.
  std::uint64_t offset = 0;       ///< Of the first byte, from the start of the file.
  std::uint64_t block_bytes = 0;  ///< 0 when the access is contiguous.
  std::uint64_t stride_bytes = 0;

  bool operator==(const FileAccess&) const = default;
};

struct Event {
  Operation operation = Operation::none;
  bool synchronous = false;  ///< MPI_Ssend and its kin, or a file opened with O_SYNC or O_DSYNC.
  bool varying = false;      ///< The v or w form of a collective.

  /// Made by the same call as the event before. MPI_Waitall is one wait for each request, and MPI_Sendrecv
  /// is a non-blocking receive and send with their two waits.
  bool same_call = false;

  /// Set on a non-blocking or started persistent operation and on its wait. A wait has no other details.
  /// Every wait follows its operation, but an operation's wait may be missing: freed, or not kept.
  RequestId request = RequestId::none;

  Compute compute;  ///< Ends at `start`.
  Time start;
  Time end;

  /// Set on messages, collectives and collective file operations.
  CommunicatorId communicator = CommunicatorId::none;
  Rank peer = kNoRank;  ///< Destination, matched source, or root.
  std::int32_t tag = 0;

  /// Counts through the whole run, kept or not. A send and its receive agree on communicator, ranks, tag and
  /// sequence. The members of a collective agree on communicator and sequence. Numbers rise but may skip.
  std::uint64_t sequence = 0;

  /// Of a message or file access: what was moved. Of a collective: one member's block, as in count times
  /// type size. Of a varying one: this rank's own block, or for alltoall and neighbour_exchange all it sent.
  std::uint64_t bytes = 0;

  /// For a varying alltoall and any neighbour_exchange: the peers with which anything was exchanged. Empty
  /// when there are too many for the budget; `bytes` is then best spread evenly.
  std::vector<Share> shares;

  FileAccess file;

  bool operator==(const Event&) const = default;
};

/// Whether every member of `event.communicator` takes part.
[[nodiscard]] constexpr bool is_collective(const Event& event) {
  if (is_file_operation(event.operation)) return event.file.interface == FileInterface::mpi_collective;
  return event.operation >= Operation::barrier;
}

}  // namespace skelcast::trace
