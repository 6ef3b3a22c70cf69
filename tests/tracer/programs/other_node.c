// Preloaded to make a rank look like one on another node, whose wall clock is an hour ahead.
#include <stdio.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

int clock_gettime(clockid_t clock_id, struct timespec* tp) {
  const long result = syscall(SYS_clock_gettime, clock_id, tp);
  if (clock_id == CLOCK_REALTIME) tp->tv_sec += 3600;
  return (int)result;
}

int gethostname(char* name, size_t len) {
  snprintf(name, len, "elsewhere");
  return 0;
}
