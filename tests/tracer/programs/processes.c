// What programs do around MPI: compute, start threads and children, take cancellation, and die.
#include <malloc.h>
#include <pthread.h>
#include <sys/wait.h>
#include <unistd.h>

#include "scenarios.h"

/// A phase of work over 16 MiB, then one of sleep.
void phases(void) {
  enum { kBytes = 16 << 20 };
  volatile char* memory = malloc(kBytes);
  MPI_Barrier(MPI_COMM_WORLD);
  for (int sweep = 0; sweep < 300; ++sweep) {
    for (size_t byte = 0; byte < kBytes; byte += 4096) memory[byte] = 1;
    work_for(0.001);
  }
  MPI_Barrier(MPI_COMM_WORLD);
  usleep(200000);
  MPI_Barrier(MPI_COMM_WORLD);
  free((void*)memory);
}

void hybrid(void) {
  // The tracer counts work from its own first look, which on a busy machine comes late.
  usleep(200000);
  MPI_Barrier(MPI_COMM_WORLD);
#pragma omp parallel num_threads(3)
  work_for(0.15);
  MPI_Barrier(MPI_COMM_WORLD);
}

void children(void) {
  ring();
  const pid_t child = fork();
  if (child == 0) {
    FILE* file = fopen("from-child", "w");
    fputs("written by a child\n", file);
    fclose(file);
    exit(7);
  }
  int status = 0;
  EXPECT(waitpid(child, &status, 0) == child && WEXITSTATUS(status) == 7);
  EXPECT(system("echo from a shell") == 0);
  ring();
}

static void* exchange_on_own_tag(void* tag_address) {
  const int tag = *(const int*)tag_address;
  for (int step = 0; step < 500; ++step) {
    int received = -1;
    MPI_Request requests[2];
    MPI_Irecv(&received, 1, MPI_INT, rank, tag, MPI_COMM_WORLD, &requests[0]);
    MPI_Isend(&step, 1, MPI_INT, rank, tag, MPI_COMM_WORLD, &requests[1]);
    MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
    EXPECT(received == step);
  }
  MPI_Send(&tag, 1, MPI_INT, rank, 100, MPI_COMM_WORLD);
  return NULL;
}

void threads(void) {
  enum { kThreads = 4 };
  int tags[kThreads];
  pthread_t started[kThreads];
  for (int index = 0; index < kThreads; ++index) {
    tags[index] = index;
    pthread_create(&started[index], NULL, exchange_on_own_tag, &tags[index]);
  }
  for (int index = 0; index < kThreads; ++index) {
    int tag = 0;
    MPI_Recv(&tag, 1, MPI_INT, rank, 100, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
  }
  for (int index = 0; index < kThreads; ++index) pthread_join(started[index], NULL);
}

static void* read_for_ever(void* descriptor) {
  char byte = 0;
  EXPECT(read(*(const int*)descriptor, &byte, 1) < 0);
  return NULL;
}

/// A thread that is cancelled inside a wrapper must unwind through it.
void cancellation(void) {
  int ends[2];
  pthread_t reader;
  void* result = NULL;
  EXPECT(pipe(ends) == 0);
  pthread_create(&reader, NULL, read_for_ever, &ends[0]);
  pthread_cancel(reader);
  pthread_join(reader, &result);
  EXPECT(result == PTHREAD_CANCELED);
}

void aborts(void) {
  ring();
  if (rank == 0) MPI_Abort(MPI_COMM_WORLD, 5);
  pause();
}

void endless(void) {
  for (;;) {
    ring();
    usleep(10000);
  }
}

void heap(void) {
  const struct mallinfo2 use = mallinfo2();
  printf("%zu\n", use.uordblks + use.hblkhd);
}
