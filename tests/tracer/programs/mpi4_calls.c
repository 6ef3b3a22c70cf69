// Calls that MPI-4 added. Open MPI 4 lacks them, so the test that uses it also compiles it.
#include <mpi.h>
#include <stdio.h>

int main(int argc, char** argv) {
  int rank = 0;
  int sent[3] = {1, 2, 3};
  int received[8] = {0};
  MPI_Request request;
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
#ifdef OPEN_MPI
  const int source = MPI_ANY_SOURCE;
  const int room = 8;
#else  // Its status cannot be relied on to tell what arrived.
  const int source = 1 - rank;
  const int room = 3;
#endif
  for (int step = 0; step < 5; ++step) {
    MPI_Isendrecv(sent, 3, MPI_INT, 1 - rank, 7, received, room, MPI_INT, source, 7, MPI_COMM_WORLD,
                  &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    MPI_Isendrecv_replace(sent, 2, MPI_INT, 1 - rank, 8, 1 - rank, 8, MPI_COMM_WORLD, &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
  }
  MPI_Gatherv_init(&rank, 1, MPI_INT, received, (int[]){1, 1}, (int[]){0, 1}, MPI_INT, 0, MPI_COMM_WORLD,
                   MPI_INFO_NULL, &request);
  MPI_Start(&request);
  MPI_Wait(&request, MPI_STATUS_IGNORE);
  MPI_Request_free(&request);
  if (rank == 0) printf("gathered %d %d\n", received[0], received[1]);
  return MPI_Finalize();
}
