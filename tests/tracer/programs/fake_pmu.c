// Preloaded to stand in for hardware counters, with the kernel's own clock of the thread behind each. With
// FAKE_PMU_CONTENDED set, readings soon say that the counters had to take turns with someone else's.
#define _GNU_SOURCE
#include <dlfcn.h>
#include <linux/perf_event.h>
#include <stdarg.h>
#include <stdint.h>
#include <stdlib.h>
#include <sys/syscall.h>

long syscall(long number, ...) {
  static long leader = -1;
  static int readings;
  long words[6];
  va_list arguments;
  va_start(arguments, number);
  for (int index = 0; index < 6; ++index) words[index] = va_arg(arguments, long);
  va_end(arguments);

  struct perf_event_attr event;
  if (number == SYS_perf_event_open) {
    event = *(struct perf_event_attr*)words[0];
    event.type = PERF_TYPE_SOFTWARE;
    event.config = PERF_COUNT_SW_TASK_CLOCK;
    words[0] = (long)&event;
  }
  long (*next)(long, ...) = NULL;
  *(void**)&next = dlsym(RTLD_NEXT, "syscall");
  const long result = next(number, words[0], words[1], words[2], words[3], words[4], words[5]);

  if (number == SYS_perf_event_open && (int)words[3] == -1) leader = result;
  if (number == SYS_read && (int)words[0] == leader && ++readings > 2 &&
      getenv("FAKE_PMU_CONTENDED") != NULL) {
    uint64_t* time_running = (uint64_t*)words[1] + 2;
    *time_running /= 2;
  }
  return result;
}
