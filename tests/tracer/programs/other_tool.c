// Another preloaded tool. It counts calls in both of the usual ways: by PMPI, and by looking up the next
// definition of the same name.
#include <dlfcn.h>
#include <mpi.h>
#include <stdio.h>

static int sends;
static int reductions;

int MPI_Init_thread(int* argc, char*** argv, int required, int* provided) {
  return PMPI_Init_thread(argc, argv, required, provided);
}

int MPI_Send(const void* buffer, int count, MPI_Datatype type, int destination, int tag, MPI_Comm comm) {
  ++sends;
  return PMPI_Send(buffer, count, type, destination, tag, comm);
}

int MPI_Allreduce(const void* sendbuf, void* recvbuf, int count, MPI_Datatype type, MPI_Op op,
                  MPI_Comm comm) {
  int (*next)(const void*, void*, int, MPI_Datatype, MPI_Op, MPI_Comm) = NULL;
  *(void**)&next = dlsym(RTLD_NEXT, "MPI_Allreduce");
  ++reductions;
  return next(sendbuf, recvbuf, count, type, op, comm);
}

int MPI_Finalize(void) {
  int rank = 0;
  PMPI_Comm_rank(MPI_COMM_WORLD, &rank);
  if (rank == 0) printf("the other tool saw %d sends and %d reductions\n", sends, reductions);
  return PMPI_Finalize();
}
