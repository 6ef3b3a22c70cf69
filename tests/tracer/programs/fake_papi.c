// Stands in for libpapi on machines without counters. Per microsecond of a thread's CPU time it counts 2,000
// instructions, 1,000 cycles and 10 cache misses. It has no floating-point event, and with FAKE_PAPI_STUCK
// set it starts but counts nothing, as a PAPI without a working component can.
#include <papi.h>
#include <stdlib.h>
#include <time.h>

static long long rates[4];
static int added;
static int running;

int PAPI_library_init(int version) { return version; }

int PAPI_create_eventset(int* EventSet) {
  *EventSet = 1;
  return PAPI_OK;
}

int PAPI_add_event(int EventSet, int Event) {
  if (EventSet != 1) return PAPI_ENOEVST;
  if (Event == PAPI_TOT_INS) {
    rates[added++] = 2000;
  } else if (Event == PAPI_TOT_CYC) {
    rates[added++] = 1000;
  } else if (Event == PAPI_L2_DCM) {
    rates[added++] = 10;
  } else {
    return PAPI_ENOEVNT;
  }
  return PAPI_OK;
}

/// A thread can have one event set running.
int PAPI_start(int EventSet) {
  if (EventSet != 1) return PAPI_ENOEVST;
  return running++ == 0 ? PAPI_OK : PAPI_EISRUN;
}

int PAPI_read(int EventSet, long long* values) {
  struct timespec cpu = {0, 0};
  if (getenv("FAKE_PAPI_STUCK") == NULL) clock_gettime(CLOCK_THREAD_CPUTIME_ID, &cpu);
  const long long nanoseconds = cpu.tv_sec * 1000000000LL + cpu.tv_nsec;
  for (int index = 0; index < added; ++index) values[index] = nanoseconds * rates[index] / 1000;
  return EventSet == 1 ? PAPI_OK : PAPI_ENOEVST;
}
