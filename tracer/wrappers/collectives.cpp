// Collectives, with their v, w and non-blocking forms. Each size is taken from the side that is significant
// on this rank, MPI_IN_PLACE considered.
#include <vector>

#include "tracer/wrappers/collective_call.hpp"

namespace skelcast::tracer {
namespace {

using Buffer = const void*;
using Displacements = const void*;

void describe_barrier(Call& call, MPI_Comm comm, const MPI_Request* request) {
  record_collective(call, comm, request, [](const Communicator&) { return Collective{Operation::barrier}; });
}

void describe_bcast(Call& call, Buffer, MPI_Count count, MPI_Datatype type, int root, MPI_Comm comm,
                    const MPI_Request* request) {
  record_collective(call, comm, request, [&](const Communicator&) {
    return Collective{Operation::broadcast, bytes_of(count, type), root};
  });
}

void describe_reduce(Call& call, Buffer, Buffer, MPI_Count count, MPI_Datatype type, MPI_Op, int root,
                     MPI_Comm comm, const MPI_Request* request) {
  record_collective(call, comm, request, [&](const Communicator&) {
    return Collective{Operation::reduce, bytes_of(count, type), root};
  });
}

template <Operation Kind>
void describe_rootless_reduction(Call& call, Buffer, Buffer, MPI_Count count, MPI_Datatype type, MPI_Op,
                                 MPI_Comm comm, const MPI_Request* request) {
  record_collective(call, comm, request, [&](const Communicator&) {
    return Collective{Kind, bytes_of(count, type)};
  });
}

void describe_reduce_scatter(Call& call, Buffer, Buffer, Counts counts, MPI_Datatype type, MPI_Op,
                             MPI_Comm comm, const MPI_Request* request) {
  record_collective(call, comm, request, [&](const Communicator& members) {
    return Collective{.operation = Operation::reduce_scatter,
                      .bytes = bytes_of(counts[members.own_rank], type),
                      .varying = true};
  });
}

/// Gathers and scatters: a member's own block is described twice, but for the one that stays in place.
void record_own_block(Call& call, MPI_Comm comm, const MPI_Request* request, Collective collective,
                      Buffer own_buffer, const BlockSizes& own, const BlockSizes& everyones) {
  record_collective(call, comm, request, [&](const Communicator& members) {
    collective.bytes = own_buffer == MPI_IN_PLACE ? everyones[members.own_rank] : own[0];
    return collective;
  });
}

void describe_gather(Call& call, Buffer from, MPI_Count count, MPI_Datatype type, Buffer, MPI_Count each,
                     MPI_Datatype each_type, int root, MPI_Comm comm, const MPI_Request* request) {
  record_own_block(call, comm, request, {.operation = Operation::gather, .root = root}, from, {count, type},
                   {each, each_type});
}

void describe_gatherv(Call& call, Buffer from, MPI_Count count, MPI_Datatype type, Buffer, Counts each,
                      Displacements, MPI_Datatype each_type, int root, MPI_Comm comm,
                      const MPI_Request* request) {
  record_own_block(call, comm, request, {.operation = Operation::gather, .root = root, .varying = true}, from,
                   {count, type}, {each, each_type});
}

void describe_scatter(Call& call, Buffer, MPI_Count each, MPI_Datatype each_type, Buffer into,
                      MPI_Count count, MPI_Datatype type, int root, MPI_Comm comm,
                      const MPI_Request* request) {
  record_own_block(call, comm, request, {.operation = Operation::scatter, .root = root}, into, {count, type},
                   {each, each_type});
}

void describe_scatterv(Call& call, Buffer, Counts each, Displacements, MPI_Datatype each_type, Buffer into,
                       MPI_Count count, MPI_Datatype type, int root, MPI_Comm comm,
                       const MPI_Request* request) {
  record_own_block(call, comm, request, {.operation = Operation::scatter, .root = root, .varying = true},
                   into, {count, type}, {each, each_type});
}

template <Operation Kind>
void describe_all_to_all(Call& call, Buffer, MPI_Count /*count*/, MPI_Datatype /*type*/, Buffer,
                         MPI_Count each, MPI_Datatype each_type, MPI_Comm comm, const MPI_Request* request) {
  record_collective(call, comm, request, [&](const Communicator&) {
    return Collective{Kind, bytes_of(each, each_type)};
  });
}

void describe_allgatherv(Call& call, Buffer from, MPI_Count count, MPI_Datatype type, Buffer, Counts each,
                         Displacements, MPI_Datatype each_type, MPI_Comm comm, const MPI_Request* request) {
  record_own_block(call, comm, request, {.operation = Operation::allgather, .varying = true}, from,
                   {count, type}, {each, each_type});
}

/// `Types` is one datatype for MPI_Alltoallv, and an array of them for MPI_Alltoallw.
template <class Types>
void describe_varying_alltoall(Call& call, Buffer from, Counts send_counts, Displacements, Types send_types,
                               Buffer, Counts receive_counts, Displacements, Types receive_types,
                               MPI_Comm comm, const MPI_Request* request) {
  const BlockSizes received{receive_counts, receive_types};
  const BlockSizes sent = from == MPI_IN_PLACE ? received : BlockSizes{send_counts, send_types};
  std::vector<trace::Share> shares;
  record_collective(call, comm, request, [&](const Communicator& members) {
    Collective collective{.operation = Operation::alltoall, .varying = true};
    shares.reserve(members.size());
    for (int peer = 0; peer < members.size(); ++peer) {
      const trace::Share share{members.world_rank(peer), sent[peer], received[peer]};
      collective.bytes += share.sent_bytes;
      if (share.sent_bytes != 0 || share.received_bytes != 0) shares.push_back(share);
    }
    collective.shares = shares;
    return collective;
  });
}

}  // namespace

void wrap_collectives(Interposer& interposer) {
  SKELCAST_WRAP(interposer, Barrier, Blocking<describe_barrier>);
  SKELCAST_WRAP(interposer, Ibarrier, After<describe_barrier>);
  SKELCAST_WRAP_BOTH(interposer, Bcast, Ibcast, describe_bcast);
  SKELCAST_WRAP_BOTH(interposer, Reduce, Ireduce, describe_reduce);
  SKELCAST_WRAP_SIZED(interposer, Allreduce,
                      Hot<Blocking<describe_rootless_reduction<Operation::allreduce>>>);
  SKELCAST_WRAP_SIZED(interposer, Iallreduce, After<describe_rootless_reduction<Operation::allreduce>>);
  SKELCAST_WRAP_BOTH(interposer, Scan, Iscan, describe_rootless_reduction<Operation::scan>);
  SKELCAST_WRAP_BOTH(interposer, Exscan, Iexscan, describe_rootless_reduction<Operation::scan>);
  SKELCAST_WRAP_BOTH(interposer, Reduce_scatter_block, Ireduce_scatter_block,
                     describe_rootless_reduction<Operation::reduce_scatter>);
  SKELCAST_WRAP_BOTH(interposer, Reduce_scatter, Ireduce_scatter, describe_reduce_scatter);
  SKELCAST_WRAP_BOTH(interposer, Gather, Igather, describe_gather);
  SKELCAST_WRAP_BOTH(interposer, Gatherv, Igatherv, describe_gatherv);
  SKELCAST_WRAP_BOTH(interposer, Scatter, Iscatter, describe_scatter);
  SKELCAST_WRAP_BOTH(interposer, Scatterv, Iscatterv, describe_scatterv);
  SKELCAST_WRAP_BOTH(interposer, Allgather, Iallgather, describe_all_to_all<Operation::allgather>);
  SKELCAST_WRAP_BOTH(interposer, Allgatherv, Iallgatherv, describe_allgatherv);
  SKELCAST_WRAP_BOTH(interposer, Alltoall, Ialltoall, describe_all_to_all<Operation::alltoall>);
  SKELCAST_WRAP_BOTH(interposer, Alltoallv, Ialltoallv, describe_varying_alltoall<MPI_Datatype>);
  SKELCAST_WRAP_BOTH(interposer, Alltoallw, Ialltoallw, describe_varying_alltoall<const MPI_Datatype*>);
}

}  // namespace skelcast::tracer
