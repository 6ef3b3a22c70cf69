#include "replayer/mpi/collectives.hpp"

#include <algorithm>
#include <climits>
#include <numeric>
#include <stdexcept>

namespace skelcast::replayer::mpi {
namespace {

using skeleton::CollectiveKind;

std::size_t addressable_total(const std::vector<std::uint64_t>& blocks) {
  const std::uint64_t total = std::accumulate(blocks.begin(), blocks.end(), std::uint64_t{0});
  if (total > INT_MAX)
    throw std::runtime_error("a collective of over 2 GiB in uneven blocks cannot be replayed");
  return total;
}

void lay_out(const std::vector<std::uint64_t>& blocks, std::vector<int>& counts, std::vector<int>& offsets) {
  counts.assign(blocks.begin(), blocks.end());
  offsets.resize(counts.size());
  std::exclusive_scan(counts.begin(), counts.end(), offsets.begin(), 0);
}

/// Each non-blocking collective takes the arguments of the blocking one, and then a request.
void dispatch(const CollectiveContext& context, auto blocking, auto non_blocking, auto... arguments) {
  if (context.request == nullptr) {
    blocking(arguments..., context.communicator);
  } else {
    non_blocking(arguments..., context.communicator, context.request);
  }
}

/// Reductions add doubles, as most programs do, unless the size rules that out.
void call_reduction(const skeleton::Collective& collective, const CollectiveContext& context) {
  const auto holds_doubles = [](std::uint64_t bytes) { return bytes % sizeof(double) == 0; };
  const bool doubles =
      holds_doubles(collective.bytes) && std::ranges::all_of(collective.blocks, holds_doubles);
  const int width = doubles ? sizeof(double) : 1;
  MPI_Datatype type = doubles ? MPI_DOUBLE : MPI_BYTE;
  MPI_Op operation = doubles ? MPI_SUM : MPI_BOR;
  const int count = static_cast<int>(collective.bytes) / width;
  const void* const from = context.outgoing;
  void* const to = context.incoming;

  switch (collective.kind) {
    case CollectiveKind::reduce:
      return dispatch(context, MPI_Reduce, MPI_Ireduce, from, to, count, type, operation,
                      static_cast<int>(collective.root));
    case CollectiveKind::scan:
      return dispatch(context, MPI_Scan, MPI_Iscan, from, to, count, type, operation);
    case CollectiveKind::reduce_scatter_block:
      return dispatch(context, MPI_Reduce_scatter_block, MPI_Ireduce_scatter_block, from, to, count, type,
                      operation);
    case CollectiveKind::reduce_scatter:
      for (int& block : context.layout.counts) block /= width;
      return dispatch(context, MPI_Reduce_scatter, MPI_Ireduce_scatter, from, to,
                      context.layout.counts.data(), type, operation);
    default:
      return dispatch(context, MPI_Allreduce, MPI_Iallreduce, from, to, count, type, operation);
  }
}

}  // namespace

Footprint footprint_of(const skeleton::Collective& collective, std::size_t members, bool is_root) {
  const std::size_t own = collective.bytes;
  const std::size_t all = has_blocks(collective.kind) ? addressable_total(collective.blocks) : own * members;
  switch (collective.kind) {
    case CollectiveKind::gather:
    case CollectiveKind::gatherv:
      return {own, is_root ? all : 0};
    case CollectiveKind::scatter:
    case CollectiveKind::scatterv:
      return {is_root ? all : 0, own};
    case CollectiveKind::allgather:
    case CollectiveKind::allgatherv:
      return {own, all};
    case CollectiveKind::reduce_scatter:
    case CollectiveKind::reduce_scatter_block:
      return {all, own};
    case CollectiveKind::alltoall:
      return {all, all};
    case CollectiveKind::alltoallv:
      return {all, addressable_total(collective.received_blocks)};
    default:
      return {own, own};
  }
}

void call_collective(const skeleton::Collective& collective, const CollectiveContext& context) {
  BlockLayout& layout = context.layout;
  if (has_blocks(collective.kind)) {
    lay_out(collective.blocks, layout.counts, layout.offsets);
    lay_out(collective.received_blocks, layout.received_counts, layout.received_offsets);
  }
  const int* const counts = layout.counts.data();
  const int* const offsets = layout.offsets.data();
  const auto own = static_cast<int>(collective.bytes);
  const auto root = static_cast<int>(collective.root);
  const void* const from = context.outgoing;
  void* const to = context.incoming;
  MPI_Datatype byte = MPI_BYTE;

  switch (collective.kind) {
    case CollectiveKind::barrier:
      return dispatch(context, MPI_Barrier, MPI_Ibarrier);
    case CollectiveKind::broadcast:
      return dispatch(context, MPI_Bcast, MPI_Ibcast, to, own, byte, root);
    case CollectiveKind::gather:
      return dispatch(context, MPI_Gather, MPI_Igather, from, own, byte, to, own, byte, root);
    case CollectiveKind::scatter:
      return dispatch(context, MPI_Scatter, MPI_Iscatter, from, own, byte, to, own, byte, root);
    case CollectiveKind::allgather:
      return dispatch(context, MPI_Allgather, MPI_Iallgather, from, own, byte, to, own, byte);
    case CollectiveKind::alltoall:
      return dispatch(context, MPI_Alltoall, MPI_Ialltoall, from, own, byte, to, own, byte);
    case CollectiveKind::gatherv:
      return dispatch(context, MPI_Gatherv, MPI_Igatherv, from, own, byte, to, counts, offsets, byte, root);
    case CollectiveKind::scatterv:
      return dispatch(context, MPI_Scatterv, MPI_Iscatterv, from, counts, offsets, byte, to, own, byte, root);
    case CollectiveKind::allgatherv:
      return dispatch(context, MPI_Allgatherv, MPI_Iallgatherv, from, own, byte, to, counts, offsets, byte);
    case CollectiveKind::alltoallv:
      return dispatch(context, MPI_Alltoallv, MPI_Ialltoallv, from, counts, offsets, byte, to,
                      layout.received_counts.data(), layout.received_offsets.data(), byte);
    case CollectiveKind::reduce:
    case CollectiveKind::allreduce:
    case CollectiveKind::scan:
    case CollectiveKind::reduce_scatter_block:
    case CollectiveKind::reduce_scatter:
      return call_reduction(collective, context);
  }
}

}  // namespace skelcast::replayer::mpi
