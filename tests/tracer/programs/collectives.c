// Collectives and communicators, for four ranks.
#include "scenarios.h"

static int out[64];
static int in[64];
static const int counts[] = {1, 2, 3, 4};
static const int places[] = {0, 8, 16, 24};

/// Makes the blocking call, then the non-blocking one.
#define BOTH(blocking, non_blocking, ...)      \
  do {                                         \
    MPI_Request request;                       \
    MPI_##blocking(__VA_ARGS__);               \
    MPI_##non_blocking(__VA_ARGS__, &request); \
    MPI_Wait(&request, MPI_STATUS_IGNORE);     \
  } while (0)

/// Rank 1 is the root and works in place. What the standard calls insignificant is null.
static void rooted(MPI_Comm comm) {
  if (rank == 1) {
    BOTH(Gather, Igather, MPI_IN_PLACE, -1, MPI_DATATYPE_NULL, in, 6, MPI_INT, 1, comm);
    BOTH(Gatherv, Igatherv, MPI_IN_PLACE, -1, MPI_DATATYPE_NULL, in, counts, places, MPI_INT, 1, comm);
    BOTH(Scatter, Iscatter, out, 7, MPI_INT, MPI_IN_PLACE, -1, MPI_DATATYPE_NULL, 1, comm);
    BOTH(Scatterv, Iscatterv, out, counts, places, MPI_INT, MPI_IN_PLACE, -1, MPI_DATATYPE_NULL, 1, comm);
  } else {
    BOTH(Gather, Igather, out, 6, MPI_INT, NULL, 99, MPI_DATATYPE_NULL, 1, comm);
    BOTH(Gatherv, Igatherv, out, counts[rank], MPI_INT, NULL, NULL, NULL, MPI_DATATYPE_NULL, 1, comm);
    BOTH(Scatter, Iscatter, NULL, 99, MPI_DATATYPE_NULL, in, 7, MPI_INT, 1, comm);
    BOTH(Scatterv, Iscatterv, NULL, NULL, NULL, MPI_DATATYPE_NULL, in, counts[rank], MPI_INT, 1, comm);
  }
}

static void neighbourhoods(void) {
  const int periodic = 0;
  const MPI_Aint byte_places[] = {0, 32};
  const MPI_Datatype types[] = {MPI_INT, MPI_INT};
  const int twos[] = {2, 2};
  MPI_Comm line;
  MPI_Cart_create(MPI_COMM_WORLD, 1, &ranks, &periodic, 0, &line);
  BOTH(Neighbor_allgather, Ineighbor_allgather, out, 2, MPI_INT, in, 2, MPI_INT, line);
  BOTH(Neighbor_allgatherv, Ineighbor_allgatherv, out, 2, MPI_INT, in, twos, places, MPI_INT, line);
  BOTH(Neighbor_alltoall, Ineighbor_alltoall, out, 2, MPI_INT, in, 2, MPI_INT, line);
  BOTH(Neighbor_alltoallv, Ineighbor_alltoallv, out, twos, places, MPI_INT, in, twos, places, MPI_INT, line);
  BOTH(Neighbor_alltoallw, Ineighbor_alltoallw, out, twos, byte_places, types, in, twos, byte_places, types,
       line);
  MPI_Comm_free(&line);
}

void collectives(void) {
  MPI_Comm comm = MPI_COMM_WORLD;
  const int own[] = {counts[rank], counts[rank], counts[rank], counts[rank]};
  const int byte_places[] = {0, 32, 64, 96};
  const MPI_Datatype types[] = {MPI_INT, MPI_INT, MPI_INT, MPI_INT};

  BOTH(Barrier, Ibarrier, comm);
  BOTH(Bcast, Ibcast, in, 1, MPI_INT, 1, comm);
  BOTH(Reduce, Ireduce, out, in, 2, MPI_INT, MPI_SUM, 1, comm);
  BOTH(Allreduce, Iallreduce, MPI_IN_PLACE, in, 3, MPI_INT, MPI_SUM, comm);
  BOTH(Scan, Iscan, out, in, 4, MPI_INT, MPI_SUM, comm);
  BOTH(Exscan, Iexscan, out, in, 4, MPI_INT, MPI_SUM, comm);
  BOTH(Reduce_scatter_block, Ireduce_scatter_block, out, in, 5, MPI_INT, MPI_SUM, comm);
  BOTH(Reduce_scatter, Ireduce_scatter, out, in, counts, MPI_INT, MPI_SUM, comm);
  rooted(comm);
  BOTH(Allgather, Iallgather, MPI_IN_PLACE, 0, MPI_DATATYPE_NULL, in, 8, MPI_INT, comm);
  BOTH(Allgatherv, Iallgatherv, out, counts[rank], MPI_INT, in, counts, places, MPI_INT, comm);
  BOTH(Alltoall, Ialltoall, out, 9, MPI_INT, in, 9, MPI_INT, comm);
  BOTH(Alltoallv, Ialltoallv, out, counts, places, MPI_INT, in, own, places, MPI_INT, comm);
  BOTH(Alltoallw, Ialltoallw, out, counts, byte_places, types, in, own, byte_places, types, comm);
  neighbourhoods();
}

/// A collective, and a message that finds its way only if ranks are translated.
static void use_and_free(MPI_Comm comm) {
  if (comm == MPI_COMM_NULL) return;
  int own = 0;
  int size = 0;
  MPI_Comm_rank(comm, &own);
  MPI_Comm_size(comm, &size);
  MPI_Barrier(comm);
  MPI_Sendrecv(out, 1 + rank, MPI_INT, (own + 1) % size, 0, in, 4, MPI_INT, MPI_ANY_SOURCE, 0, comm,
               MPI_STATUS_IGNORE);
  MPI_Comm_free(&comm);
}

static void from_groups(void) {
  const int chosen[] = {3, 0};
  MPI_Group world;
  MPI_Group pair;
  MPI_Comm made;
  MPI_Comm_group(MPI_COMM_WORLD, &world);
  MPI_Group_incl(world, 2, chosen, &pair);
  MPI_Comm_create(MPI_COMM_WORLD, pair, &made);
  use_and_free(made);
  for (int repeat = 0; repeat < 2 && (rank == 0 || rank == 3); ++repeat) {
    MPI_Comm_create_group(MPI_COMM_WORLD, pair, 0, &made);
    use_and_free(made);
  }
  MPI_Group_free(&pair);
  MPI_Group_free(&world);
}

static void from_topologies(void) {
  const int sides[] = {2, 2};
  const int flags[] = {1, 0};
  const int left = (rank + 3) % 4;
  const int right = (rank + 1) % 4;
  const int weight = 1;
  MPI_Comm grid;
  MPI_Comm made;
  MPI_Cart_create(MPI_COMM_WORLD, 2, sides, flags, 0, &grid);
  MPI_Cart_sub(grid, flags, &made);
  use_and_free(made);
  use_and_free(grid);
  MPI_Dist_graph_create_adjacent(MPI_COMM_WORLD, 1, &left, &weight, 1, &right, &weight, MPI_INFO_NULL, 0,
                                 &made);
  MPI_Neighbor_alltoall(out, 1, MPI_INT, in, 1, MPI_INT, made);
  use_and_free(made);
}

void communicators(void) {
  MPI_Comm made;
  MPI_Request request;
  MPI_Comm_dup(MPI_COMM_WORLD, &made);
  use_and_free(made);
  MPI_Comm_idup(MPI_COMM_WORLD, &made, &request);
  MPI_Wait(&request, MPI_STATUS_IGNORE);
  use_and_free(made);
  MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, -rank, MPI_INFO_NULL, &made);
  use_and_free(made);
  from_groups();
  from_topologies();

  MPI_Comm half;
  MPI_Comm between;
  MPI_Comm_split(MPI_COMM_WORLD, rank % 2, rank, &half);
  MPI_Intercomm_create(half, 0, MPI_COMM_WORLD, 1 - rank % 2, 5, &between);
  MPI_Sendrecv(out, 1 + rank, MPI_INT, rank / 2, 0, in, 4, MPI_INT, rank / 2, 0, between, MPI_STATUS_IGNORE);
  MPI_Barrier(between);
  MPI_Intercomm_merge(between, rank % 2, &made);
  use_and_free(made);
  MPI_Comm_free(&between);
  use_and_free(half);
}

void one_sided(void) {
  int* memory = NULL;
  MPI_Win window;
  // MPICH 4.0 now and then puts to the wrong place in a window of a few bytes.
  MPI_Win_allocate(4096, sizeof(int), MPI_INFO_NULL, MPI_COMM_WORLD, &memory, &window);
  MPI_Win_fence(0, window);
  MPI_Put(&rank, 1, MPI_INT, (rank + 1) % ranks, 0, 1, MPI_INT, window);
  MPI_Win_fence(0, window);
  EXPECT(*memory == (rank + ranks - 1) % ranks);
  MPI_Win_free(&window);
}
