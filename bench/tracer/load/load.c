// The MPI loops that the tracer's benchmark times: `tracer-load LOOP COUNT`.
// Rank 0 prints the nanoseconds that one turn took, and its peak resident memory in KiB.
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>

static int rank;
static double mine = 1;
static double theirs;

static void ping_pong(long turn) {
  (void)turn;
  if (rank == 0) MPI_Send(&mine, 1, MPI_DOUBLE, 1, 0, MPI_COMM_WORLD);
  MPI_Recv(&theirs, 1, MPI_DOUBLE, 1 - rank, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
  if (rank == 1) MPI_Send(&mine, 1, MPI_DOUBLE, 0, 0, MPI_COMM_WORLD);
}

static void allreduce(long turn) {
  (void)turn;
  MPI_Allreduce(&mine, &theirs, 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
}

static void failed_iprobe(long turn) {
  (void)turn;
  int found = 0;
  MPI_Iprobe(MPI_ANY_SOURCE, 0, MPI_COMM_WORLD, &found, MPI_STATUS_IGNORE);
}

/// A little work and a small reduction, and once in 25,000 turns an exchange of 8 MiB.
static void rare_alltoall(long turn) {
  enum { kBlock = 8 << 20, kPeriod = 25000, kWork = 4000 };
  static char out[2 * kBlock];
  static char in[2 * kBlock];
  for (int step = 0; step < kWork; ++step) mine = mine * 0.999 + 0.5;
  allreduce(turn);
  if (turn % kPeriod == kPeriod / 2)
    MPI_Alltoall(out, kBlock, MPI_CHAR, in, kBlock, MPI_CHAR, MPI_COMM_WORLD);
}

static const struct {
  const char* name;
  void (*take_turn)(long turn);
} loops[] = {
    {"ping-pong", ping_pong}, {"allreduce", allreduce}, {"iprobe", failed_iprobe}, {"rare", rare_alltoall}};

int main(int argc, char** argv) {
  void (*take_turn)(long) = NULL;
  for (size_t index = 0; argc == 3 && index < sizeof loops / sizeof *loops; ++index) {
    if (strcmp(argv[1], loops[index].name) == 0) take_turn = loops[index].take_turn;
  }
  if (take_turn == NULL) {
    fputs("usage: tracer-load ping-pong|allreduce|iprobe|rare COUNT\n", stderr);
    return 2;
  }
  const long turns = strtol(argv[2], NULL, 10);

  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  enum { kWarmUp = 1000 };
  for (long turn = 0; turn < kWarmUp; ++turn) take_turn(turn);
  MPI_Barrier(MPI_COMM_WORLD);
  const double start = MPI_Wtime();
  for (long turn = 0; turn < turns; ++turn) take_turn(turn);
  const double seconds = MPI_Wtime() - start;
  MPI_Finalize();

  struct rusage usage;
  getrusage(RUSAGE_SELF, &usage);
  if (rank == 0) printf("measured %.2f %ld\n", seconds * 1e9 / (double)turns, usage.ru_maxrss);
  return 0;
}
