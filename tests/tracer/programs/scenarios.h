// Small MPI programs for the tracer's tests, all in one executable: `scenarios NAME`.
// Each checks its own results, so a wrapper that disturbs a call makes the program fail.
#pragma once

#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>

extern int rank;
extern int ranks;

void expect_at(int holds, const char* condition, int line);
#define EXPECT(condition) expect_at(condition, #condition, __LINE__)

/// Keeps the calling thread busy for this much of its own CPU time.
void work_for(double seconds);

void ring(void);
void messages(void);
void polls(void);
void collectives(void);
void communicators(void);
void one_sided(void);
void mpi_files(void);
void posix_files(void);
void phases(void);
void hybrid(void);
void flood(void);
void many_requests(void);
void errors(void);
void children(void);
void threads(void);
void cancellation(void);
void aborts(void);
void endless(void);
void heap(void);
void signal_stack(void);
void footprint(void);
void reserves_memory(void);
void fills_memory(void);
void late_papi(void);
