// Runs the scenario that the first argument names, prints a line, and exits with $SCENARIO_STATUS.
#include <string.h>
#include <time.h>
#include <unistd.h>

#include "scenarios.h"

int rank;
int ranks;

static const struct {
  const char* name;
  void (*run)(void);
} scenarios[] = {
    {"ring", ring},
    {"messages", messages},
    {"polls", polls},
    {"collectives", collectives},
    {"communicators", communicators},
    {"one_sided", one_sided},
    {"mpi_files", mpi_files},
    {"posix_files", posix_files},
    {"phases", phases},
    {"hybrid", hybrid},
    {"flood", flood},
    {"many_requests", many_requests},
    {"errors", errors},
    {"children", children},
    {"threads", threads},
    {"cancellation", cancellation},
    {"aborts", aborts},
    {"endless", endless},
    {"heap", heap},
    {"signal_stack", signal_stack},
    {"footprint", footprint},
    {"reserves_memory", reserves_memory},
    {"fills_memory", fills_memory},
    {"late_papi", late_papi},
};

void expect_at(int holds, const char* condition, int line) {
  if (holds) return;
  fprintf(stderr, "rank %d, line %d: %s is false\n", rank, line, condition);
  exit(99);
}

static double thread_cpu_seconds(void) {
  struct timespec now;
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
  return (double)now.tv_sec + (double)now.tv_nsec * 1e-9;
}

void work_for(double seconds) {
  const double end = thread_cpu_seconds() + seconds;
  while (thread_cpu_seconds() < end) continue;
}

int main(int argc, char** argv) {
  EXPECT(argc >= 2);
  const int wanted = strcmp(argv[1], "threads") == 0 ? MPI_THREAD_MULTIPLE : MPI_THREAD_FUNNELED;
  int provided = 0;
  MPI_Init_thread(&argc, &argv, wanted, &provided);
  EXPECT(provided >= wanted);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);

  for (size_t index = 0; index < sizeof scenarios / sizeof *scenarios; ++index) {
    if (strcmp(argv[1], scenarios[index].name) != 0) continue;
    scenarios[index].run();
    if (rank == 0) printf("%s done\n", argv[1]);
  }
  fflush(stdout);
#ifdef MPICH_VERSION
  // Over UCX's TCP, MPICH 4.0 hangs if one rank finalises while another is still in its last call.
  if (getenv("SLURM_JOB_ID") != NULL) usleep(300000);
#endif
  MPI_Finalize();
  const char* status = getenv("SCENARIO_STATUS");
  return status == NULL ? 0 : (int)strtol(status, NULL, 10);
}
