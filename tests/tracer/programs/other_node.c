// Preloaded to make a rank look like one on another node, whose wall clock is an hour ahead.
#include <stdio.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

int clock_gettime(clockid_t clock, struct timespec* time) {
  const long result = syscall(SYS_clock_gettime, clock, time);
  if (clock == CLOCK_REALTIME) time->tv_sec += 3600;
  return (int)result;
}

int gethostname(char* name, size_t size) {
  snprintf(name, size, "elsewhere");
  return 0;
}
