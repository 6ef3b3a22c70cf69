// A program without MPI, built in many ways. It says what it sees of its process.
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#ifdef OWN_ASAN_OPTIONS
const char* __asan_default_options(void) { return "detect_leaks=0"; }
#endif

int main(int argc, char** argv) {
  int foreign_mappings = 0;
  char line[4096];
  FILE* maps = fopen("/proc/self/maps", "r");
  while (maps != NULL && fgets(line, sizeof line, maps) != NULL)
    foreign_mappings += strstr(line, "/lib/skelcast/") != NULL;
  if (maps != NULL) fclose(maps);

  printf("%zu-bit, %s user, %d foreign mappings\n", 8 * sizeof(void*),
         geteuid() == getuid() ? "own" : "other", foreign_mappings);
  fputs("a word on stderr\n", stderr);
  fflush(stdout);
  if (argc > 1 && strcmp(argv[1], "crash") == 0) raise(SIGSEGV);
  return 0;
}
