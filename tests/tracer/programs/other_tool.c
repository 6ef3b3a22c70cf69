// Another preloaded tool. It passes calls on in all of the usual ways: by PMPI, and by looking up the next
// definition of the same name, at each call or once at its start.
#include <dlfcn.h>
#include <mpi.h>
#include <stdio.h>

static int sends;
static int reductions;

static __typeof__(&MPI_Irecv) next_irecv;

__attribute__((constructor)) static void find_next(void) {
  *(void**)&next_irecv = dlsym(RTLD_NEXT, "MPI_Irecv");
}

int MPI_Irecv(void* buf, int count, MPI_Datatype datatype, int source, int tag, MPI_Comm comm,
              MPI_Request* request) {
  return next_irecv(buf, count, datatype, source, tag, comm, request);
}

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
