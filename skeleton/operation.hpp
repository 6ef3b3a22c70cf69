// The steps that one rank takes inside a window. Everything is resolved: no wildcards, datatypes or paths.
#pragma once

#include <chrono>
#include <cstdint>
#include <optional>
#include <variant>
#include <vector>

namespace skelcast::skeleton {

/// A rank in MPI_COMM_WORLD.
using Rank = std::int32_t;

/// Names an open request of one rank. Slots are small, and are reused once waited for.
using RequestSlot = std::uint32_t;

/// Hardware counts over one compute phase.
struct WorkCounts {
  std::uint64_t instructions = 0;
  std::uint64_t cycles = 0;
  std::uint64_t floating_point = 0;
  std::uint64_t cache_misses = 0;

  bool operator==(const WorkCounts&) const = default;
};

/// Work between two calls. On the traced machine it took `cpu_time / threads + off_cpu_time`.
struct Compute {
  std::chrono::nanoseconds cpu_time{};      ///< Summed over the threads.
  std::chrono::nanoseconds off_cpu_time{};  ///< Asleep or descheduled; does not scale with the CPU.
  std::uint32_t threads = 1;
  std::uint64_t working_set_bytes = 0;  ///< Zero when unknown.
  std::optional<WorkCounts> counts{};
  /// Tests or probes that found nothing, spread through the work. Their time is not in `cpu_time`.
  std::uint64_t failed_polls = 0;

  bool operator==(const Compute&) const = default;
};

/// All messages travel in one communicator, and match in order for each sender, receiver and tag.
struct Send {
  Rank peer = 0;
  std::int32_t tag = 0;  ///< Below 32768, which every MPI accepts.
  std::uint64_t bytes = 0;
  bool synchronous = false;              ///< MPI_Ssend or MPI_Issend.
  std::optional<RequestSlot> request{};  ///< Empty when the call blocks.

  bool operator==(const Send&) const = default;
};

struct Receive {
  Rank peer = 0;
  std::int32_t tag = 0;
  std::uint64_t bytes = 0;  ///< Exactly what the matching send carries.
  std::optional<RequestSlot> request{};

  bool operator==(const Receive&) const = default;
};

/// Blocks until all of the requests are complete. No request outlives its window.
struct Wait {
  std::vector<RequestSlot> requests;

  bool operator==(const Wait&) const = default;
};

enum class CollectiveKind : std::uint8_t {
  barrier,
  broadcast,
  reduce,
  allreduce,
  scan,
  gather,
  scatter,
  allgather,
  alltoall,
  reduce_scatter_block,
  // The forms below have a size for each member.
  gatherv,
  scatterv,
  allgatherv,
  reduce_scatter,
  alltoallv,
};

[[nodiscard]] constexpr bool has_blocks(CollectiveKind kind) { return kind >= CollectiveKind::gatherv; }

struct Collective {
  CollectiveKind kind = CollectiveKind::barrier;
  std::uint32_t communicator = 0;  ///< Index into Skeleton::communicators.
  std::uint32_t root = 0;          ///< Position in the communicator; zero where there is no root.
  /// The count that MPI is given, in bytes: the whole buffer of a broadcast or reduction, one member's block
  /// otherwise. It is the same on every member, except in the v forms, where it is this member's own block
  /// (for alltoallv, all that it sends).
  std::uint64_t bytes = 0;
  /// v forms only, on every member, by position: each member's block; for alltoallv, what is sent to it.
  std::vector<std::uint64_t> blocks{};
  /// alltoallv only: what is received from each member.
  std::vector<std::uint64_t> received_blocks{};
  std::optional<RequestSlot> request{};  ///< Set on all members or on none.

  bool operator==(const Collective&) const = default;
};

enum class FileAction : std::uint8_t { read, write, sync };

/// A blocking access to a file. Files are open throughout a replay.
struct FileAccess {
  FileAction action = FileAction::write;
  std::uint32_t file = 0;    ///< Index into Skeleton::files.
  bool collective = false;   ///< Every member of the file's communicator takes part. True of an MPI-IO sync.
  std::uint64_t offset = 0;  ///< As traced, in bytes; a replay wraps it into its byte cap.
  std::uint64_t bytes = 0;   ///< For a sync: what this rank wrote to the file since its last one.
  /// A strided view: pieces of `block_bytes` whose starts lie `stride_bytes` apart. Both zero if contiguous.
  std::uint64_t block_bytes = 0;
  std::uint64_t stride_bytes = 0;

  bool operator==(const FileAccess&) const = default;
};

using Operation = std::variant<Compute, Send, Receive, Wait, Collective, FileAccess>;

}  // namespace skelcast::skeleton
