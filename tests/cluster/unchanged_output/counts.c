// An MPI program that counts with a PAPI of its own, and prints what PAPI answers.
#include <mpi.h>
#include <papi.h>
#include <stdio.h>

int main(int argc, char** argv) {
  int set = PAPI_NULL;
  MPI_Init(&argc, &argv);
  printf("initialised before: %d\n", PAPI_is_initialized());
  if (PAPI_library_init(PAPI_VER_CURRENT) != PAPI_VER_CURRENT || PAPI_create_eventset(&set) != PAPI_OK)
    return 1;
  const int added = PAPI_add_event(set, PAPI_TOT_INS);
  printf("added %d, started %d\n", added, PAPI_start(set));
  return MPI_Finalize();
}
