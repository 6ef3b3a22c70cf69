// MPI-4's calls with large counts, for two ranks. Open MPI lacks them, so the test that uses it compiles it.
#include <mpi.h>

static int out[64];
static int in[64];

/// Each rank writes its half of a matrix of 4 by 16 integers.
static void write_tile(int rank, int large_type) {
  MPI_Datatype tile;
  MPI_File file;
  if (large_type) {
    MPI_Type_create_subarray_c(2, (MPI_Count[]){4, 16}, (MPI_Count[]){4, 8}, (MPI_Count[]){0, 8L * rank},
                               MPI_ORDER_C, MPI_INT, &tile);
  } else {
    MPI_Type_create_subarray(2, (int[]){4, 16}, (int[]){4, 8}, (int[]){0, 8 * rank}, MPI_ORDER_C, MPI_INT,
                             &tile);
  }
  MPI_Type_commit(&tile);
  MPI_File_open(MPI_COMM_WORLD, "matrix", MPI_MODE_CREATE | MPI_MODE_RDWR, MPI_INFO_NULL, &file);
  MPI_File_set_view(file, 0, MPI_INT, tile, "native", MPI_INFO_NULL);
  MPI_File_write_all_c(file, out, 32, MPI_INT, MPI_STATUS_IGNORE);
  MPI_File_close(&file);
  MPI_Type_free(&tile);
}

int main(int argc, char** argv) {
  int rank = 0;
  MPI_Comm world = MPI_COMM_WORLD;
  MPI_Request request;
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(world, &rank);
  const MPI_Count counts[] = {1, 2};
  const MPI_Count own[] = {counts[rank], counts[rank]};
  const MPI_Aint places[] = {0, 8};

  MPI_Irecv_c(in, 64, MPI_INT, MPI_ANY_SOURCE, 0, world, &request);
  MPI_Send_c(out, 3, MPI_INT, 1 - rank, 0, world);
  MPI_Wait(&request, MPI_STATUS_IGNORE);
  MPI_Sendrecv_c(out, 5, MPI_INT, 1 - rank, 1, in, 64, MPI_INT, 1 - rank, 1, world, MPI_STATUS_IGNORE);
  MPI_Allreduce_c(out, in, 7, MPI_INT, MPI_SUM, world);
  MPI_Gatherv_c(out, counts[rank], MPI_INT, in, counts, places, MPI_INT, 0, world);
  MPI_Ialltoallv_c(out, counts, places, MPI_INT, in, own, places, MPI_INT, world, &request);
  MPI_Wait(&request, MPI_STATUS_IGNORE);
  MPI_Bcast_init_c(in, 1, MPI_INT, 0, world, MPI_INFO_NULL, &request);
  MPI_Request_free(&request);
  write_tile(rank, argc > 1);
  return MPI_Finalize();
}
