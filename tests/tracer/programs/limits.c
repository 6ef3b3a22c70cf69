// Programs that live close to a limit, or that want something the tracer might hold.
#define _GNU_SOURCE
#include <dlfcn.h>
#include <fcntl.h>
#include <papi.h>
#include <signal.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "scenarios.h"

static int log_file;

static void write_directly(int signal) { syscall(SYS_write, log_file, &signal, 1); }
static void write_through_libc(int signal) { EXPECT(write(log_file, &signal, 1) == 1); }

static size_t stack_taken_by(void (*handler)(int)) {
  static unsigned char stack[1 << 16];
  memset(stack, 0xa5, sizeof stack);
  log_file = open("signal.log", O_WRONLY | O_CREAT, 0600);
  sigaltstack(&(stack_t){.ss_sp = stack, .ss_size = sizeof stack}, NULL);
  sigaction(SIGUSR1, &(struct sigaction){.sa_handler = handler, .sa_flags = SA_ONSTACK}, NULL);
  raise(SIGUSR1);
  close(log_file);
  size_t untouched = 0;
  while (stack[untouched] == 0xa5) ++untouched;
  return sizeof stack - untouched;
}

/// The kernel's own frame leaves a few hundred bytes of a 4 KiB stack.
void signal_stack(void) {
  // The first calls also bind their symbols.
  stack_taken_by(write_directly);
  stack_taken_by(write_through_libc);
  EXPECT(stack_taken_by(write_through_libc) <= stack_taken_by(write_directly) + 256);
}

static long status_kib(const char* field) {
  char text[4096] = "";
  const int file = open("/proc/self/status", O_RDONLY);
  EXPECT(read(file, text, sizeof text - 1) > 0);
  close(file);
  return strtol(strstr(text, field) + strlen(field), NULL, 10);
}

/// Fills the tracer's store and its tables, and gives it time to write them out.
static void keep_tracer_busy(void) {
  many_requests();
  flood();
  usleep(600000);
}

static long address_space_kib;

static void print_footprint(void) { printf("%ld %ld\n", status_kib("VmHWM:"), address_space_kib); }

void footprint(void) {
  keep_tracer_busy();
  address_space_kib = status_kib("VmSize:");
  atexit(print_footprint);
}

/// Run it under `ulimit -v`.
void reserves_memory(void) {
  usleep(200000);
  const char* mebibytes = getenv("SCENARIO_MIB");
  void* memory = malloc((size_t)strtol(mebibytes, NULL, 10) << 20);
  EXPECT(memory != NULL);
  free(memory);
}

/// Stands in for Slurm's polling, which kills a job that is past its request.
void fills_memory(void) {
  const size_t bytes = (size_t)strtol(getenv("SCENARIO_MIB"), NULL, 10) << 20;
  char* memory = malloc(bytes);
  memset(memory, 1, bytes);
  flood();
  EXPECT(status_kib("VmHWM:") <= strtol(getenv("SLURM_MEM_PER_NODE"), NULL, 10) << 10);
  free(memory);
}

/// Loads PAPI after MPI has started, as a Python module would.
void late_papi(void) {
  char soname[32];
  snprintf(soname, sizeof soname, "libpapi.so.%d.%d", PAPI_VERSION_MAJOR(PAPI_VERSION),
           PAPI_VERSION_MINOR(PAPI_VERSION));
  void* papi = dlopen(soname, RTLD_NOW);
  EXPECT(papi != NULL);
#define PAPI(name) ((__typeof__(&PAPI_##name))dlsym(papi, "PAPI_" #name))
  int set = PAPI_NULL;
  EXPECT(PAPI(library_init)(PAPI_VER_CURRENT) == PAPI_VER_CURRENT && PAPI(create_eventset)(&set) == PAPI_OK);
  const int added = PAPI(add_event)(set, PAPI_TOT_INS);
  printf("added %d, started %d\n", added, PAPI(start)(set));
}
