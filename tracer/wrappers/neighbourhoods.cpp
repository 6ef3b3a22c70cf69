// Neighbourhood collectives, each recorded as what this rank exchanged with each of its neighbours.
#include <map>
#include <vector>

#include "tracer/wrappers/collective_call.hpp"

namespace skelcast::tracer {
namespace {

/// In the order of the blocks in the buffers.
struct Neighbours {
  std::vector<int> sources;
  std::vector<int> destinations;
};

Neighbours cartesian_neighbours(MPI_Comm comm) {
  int dimensions = 0;
  PMPI_Cartdim_get(comm, &dimensions);
  std::vector<int> ranks(2 * static_cast<std::size_t>(dimensions));
  for (int axis = 0; axis < dimensions; ++axis)
    PMPI_Cart_shift(comm, axis, 1, &ranks[2 * axis], &ranks[2 * axis + 1]);
  return {ranks, ranks};
}

Neighbours graph_neighbours(MPI_Comm comm, int own_rank) {
  int count = 0;
  PMPI_Graph_neighbors_count(comm, own_rank, &count);
  std::vector<int> ranks(static_cast<std::size_t>(count));
  if (count > 0) PMPI_Graph_neighbors(comm, own_rank, count, ranks.data());
  return {ranks, ranks};
}

Neighbours distributed_graph_neighbours(MPI_Comm comm) {
  int incoming = 0;
  int outgoing = 0;
  int weighted = 0;
  PMPI_Dist_graph_neighbors_count(comm, &incoming, &outgoing, &weighted);
  Neighbours neighbours{std::vector<int>(incoming), std::vector<int>(outgoing)};
  std::vector<int> weights(std::max({incoming, outgoing, 1}));
  PMPI_Dist_graph_neighbors(comm, incoming, neighbours.sources.data(), weights.data(), outgoing,
                            neighbours.destinations.data(), weights.data());
  return neighbours;
}

Neighbours neighbours_in(MPI_Comm comm, int own_rank) {
  int topology = MPI_UNDEFINED;
  PMPI_Topo_test(comm, &topology);
  if (topology == MPI_CART) return cartesian_neighbours(comm);
  if (topology == MPI_GRAPH) return graph_neighbours(comm, own_rank);
  return topology == MPI_DIST_GRAPH ? distributed_graph_neighbours(comm) : Neighbours{};
}

void record_exchange(Call& call, MPI_Comm comm, const MPI_Request* request, const BlockSizes& sent,
                     const BlockSizes& received) {
  std::vector<trace::Share> shares;
  record_collective(call, comm, request, [&](const Communicator& members) {
    // On a small periodic grid one rank is the neighbour on several sides.
    std::map<Rank, trace::Share> by_peer;
    const Neighbours neighbours = neighbours_in(comm, members.own_rank);
    for (std::size_t block = 0; block < neighbours.destinations.size(); ++block) {
      const Rank peer = members.world_rank(neighbours.destinations[block]);
      if (peer != trace::kNoRank) by_peer[peer].sent_bytes += sent[block];
    }
    for (std::size_t block = 0; block < neighbours.sources.size(); ++block) {
      const Rank peer = members.world_rank(neighbours.sources[block]);
      if (peer != trace::kNoRank) by_peer[peer].received_bytes += received[block];
    }

    Collective collective{.operation = Operation::neighbour_exchange, .varying = true};
    for (const auto& [peer, share] : by_peer) {
      shares.push_back({peer, share.sent_bytes, share.received_bytes});
      collective.bytes += share.sent_bytes;
    }
    collective.shares = shares;
    return collective;
  });
}

void describe_even_exchange(Call& call, const void* /*from*/, MPI_Count count, MPI_Datatype type,
                            const void* /*into*/, MPI_Count each, MPI_Datatype each_type, MPI_Comm comm,
                            const MPI_Request* request) {
  record_exchange(call, comm, request, {count, type}, {each, each_type});
}

void describe_neighbour_allgatherv(Call& call, const void* /*from*/, MPI_Count count, MPI_Datatype type,
                                   const void* /*into*/, Counts each, const void* /*displacements*/,
                                   MPI_Datatype each_type, MPI_Comm comm, const MPI_Request* request) {
  record_exchange(call, comm, request, {count, type}, {each, each_type});
}

template <class Types>
void describe_uneven_exchange(Call& call, const void* /*from*/, Counts send_counts,
                              const void* /*displacements*/, Types send_types, const void* /*into*/,
                              Counts receive_counts, const void* /*displacements*/, Types receive_types,
                              MPI_Comm comm, const MPI_Request* request) {
  record_exchange(call, comm, request, {send_counts, send_types}, {receive_counts, receive_types});
}

}  // namespace

void wrap_neighbourhoods(Interposer& interposer) {
  SKELCAST_WRAP_BOTH(interposer, Neighbor_allgather, Ineighbor_allgather, describe_even_exchange);
  SKELCAST_WRAP_BOTH(interposer, Neighbor_alltoall, Ineighbor_alltoall, describe_even_exchange);
  SKELCAST_WRAP_BOTH(interposer, Neighbor_allgatherv, Ineighbor_allgatherv, describe_neighbour_allgatherv);
  SKELCAST_WRAP_BOTH(interposer, Neighbor_alltoallv, Ineighbor_alltoallv,
                     describe_uneven_exchange<MPI_Datatype>);
  SKELCAST_WRAP_BOTH(interposer, Neighbor_alltoallw, Ineighbor_alltoallw,
                     describe_uneven_exchange<const MPI_Datatype*>);
}

}  // namespace skelcast::tracer
